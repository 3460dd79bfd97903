# Files, whole and open.

class IO
  def self.read(path, length = nil, offset = nil, mode: "r", **options)
    File.open(path, mode, **options) do |file|
      file.seek(offset) if offset
      file.read(length)
    end
  end

  def self.write(path, data, offset = nil, mode: offset ? File::WRONLY | File::CREAT : "w", **options)
    File.open(path, mode, **options) do |file|
      file.seek(offset) if offset
      file.write(data)
    end
  end

  def self.binread(path, length = nil, offset = nil) = read(path, length, offset, mode: "rb")
  def self.binwrite(path, data, offset = nil, **options) = write(path, data, offset, **options)
  def self.readlines(path, *arguments, chomp: false, **options) = File.open(path, **options) { it.readlines(*arguments, chomp:) }

  def self.foreach(path, *arguments, chomp: false, **options, &block)
    return to_enum(:foreach, path, *arguments, chomp:, **options) unless block
    File.open(path, **options) { |file| file.each_line(*arguments, chomp:, &block) }
    nil
  end

  def self.popen(*) = Primitive.unsupported("Running a subprocess")
  def initialize(*) = Primitive.unsupported("An IO on a file descriptor")
  unsupported reopen, stat, read_nonblock, write_nonblock, fcntl, self.pipe, self.select, self.copy_stream
  unsupported close_read, close_write, pread, pwrite, wait_readable, self.sysopen, self.for_fd
end

class File < IO
  unsupported flock, truncate, self.stat, self.lstat, self.chmod, self.symlink, self.readlink, self.utime, self.fnmatch?
  unsupported chmod, atime, ctime, self.atime, self.ctime, self.ftype, self.fnmatch, self.identical?, self.link, self.truncate

  def self.open(*arguments, **options, &block) = RubyVM::Files.lend(new(*arguments, **options), &block)
  def self.split(path) = [dirname(path), basename(path)]
  def self.zero?(path) = file?(path) && size(path) == 0
  def self.empty?(path) = zero?(path)
  def self.size?(path) = exist?(path) ? size(path).nonzero? : nil
  def self.mtime(path) = Time.at(0, Primitive.modified_at(path), :nsec)

  def initialize(path, access = nil, permissions = nil, mode: access || "r", perm: permissions || 0o666, encoding: nil, binmode: false, **)
    mode, encoding = mode.split(":", 2) if String === mode && mode.include?(":")
    skips_bom = encoding.to_s.downcase.start_with?("bom|")
    binmode || String === mode && mode.include?("b") and self.binmode
    set_encoding(skips_bom ? encoding[4..] : encoding)
    Primitive.open_file(self, @path = File.path(path), RubyVM::Files.flags(mode), perm)
    rewind if skips_bom && read(3) != "\u{feff}".b
  end

  def size = File.size(@path)
  def mtime = File.mtime(@path)
end

module Kernel
  module_function

  def open(path, *arguments, **options, &block) = File.open(path, *arguments, **options, &block)
end

module RubyVM::Files
  def self.flags(mode)
    return mode if Integer === mode
    letters = Primitive.to_str(mode).partition(":")[0].delete("bt")
    access = letters.include?("+") ? File::RDWR : letters.start_with?("r") ? File::RDONLY : File::WRONLY
    case letters.delete("+")
    when "r" then access
    when "w" then access | File::CREAT | File::TRUNC
    when "wx" then access | File::CREAT | File::EXCL
    when "a" then access | File::CREAT | File::APPEND
    else Primitive.raise(ArgumentError, "invalid access mode #{mode}")
    end
  end

  def self.lend(io)
    return io unless block_given?
    begin
      yield io
    ensure
      io.close
    end
  end
end
