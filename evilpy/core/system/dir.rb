# Dir's class methods.

class Dir
  allocator nil

  def self.new(*) = Primitive.unsupported("An open Dir")
  def self.open(*) = new
  def self.exist?(path) = File.directory?(path)
  def self.empty?(path) = exist?(path) && children(path).empty?
  def self.home = File.expand_path("~")
  def self.entries(path) = [".", ".."] + children(path)
  def self.foreach(path, &block) = block ? entries(path).each(&block) && nil : to_enum(:foreach, path)
  def self.each_child(path, &block) = block ? children(path).each(&block) && nil : to_enum(:each_child, path)
  def self.[](*patterns, base: nil) = glob(patterns.flatten, base:)

  def self.glob(patterns, base: nil, sort: true, &block)
    paths = [*patterns].flat_map { |pattern| Primitive.matching_paths(pattern, base) }
    block ? paths.each(&block) && nil : paths
  end

  def self.chdir(path = home)
    return Primitive.change_directory(path) unless block_given?
    former = pwd
    Primitive.change_directory(path)
    begin
      yield path
    ensure
      Primitive.change_directory(former)
    end
  end
end
