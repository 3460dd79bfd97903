# DL, which Fiddle replaced, under the names that it had in 1.8 and in 1.9.

module DL
  include Fiddle
  PtrData = CPtr = Fiddle::Pointer
  Importer = Importable

  def self.dlwrap(object) = Fiddle.dlwrap(object)
  def self.dlunwrap(word) = Fiddle.dlunwrap(word)
  def self.malloc(size) = Fiddle::Pointer.malloc(size)
  def self.sizeof(code) = [0].pack(code.downcase.tr("lpsh", "qqqs")).bytesize
end

module DL::Importable
  include Fiddle::Importer

  # 1.8 took converters for each direction. Only the C type matters here, and it comes last.
  def typealias(name, *details) = super(name, details.grep(String).last)
end
