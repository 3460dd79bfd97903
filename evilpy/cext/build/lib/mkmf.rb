# The usual part of mkmf. It asks the compiler the same questions, but create_makefile writes no Makefile.
require "rbconfig"
require_relative "commands"

CONFIG = RbConfig::MAKEFILE_CONFIG
$CFLAGS, $CXXFLAGS, $CPPFLAGS, $LDFLAGS = %w[CFLAGS CXXFLAGS CPPFLAGS LDFLAGS].map { ENV.fetch(it, "").dup }
$INCFLAGS, $DLDFLAGS, $ARCH_FLAG, $LOCAL_LIBS, $libs, $LIBS, $warnflags, $optflags, $debugflags = Array.new(9) { +"" }
$defs, $LIBPATH, $DEFLIBPATH, $VPATH, $INSTALLFILES, $cleanfiles, $distcleanfiles = Array.new(7) { [] }
$srcdir, $OBJEXT, $LIBEXT = ".", "o", "a"
$srcs = $objs = $extconf_h = nil
$configure_args = ARGV.to_h { |option| option.split("=", 2).then { |name, value| [name.tr("_", "-"), value || true] } }

class String
  def tr_cpp = strip.upcase.tr("*", "P").gsub(/[^A-Z0-9_]+/, "_")
  def quote = match?(/\s/) ? "\"#{self}\"" : dup
  def funcall_style = match?(/\)\z/) ? dup : "#{self}()"
  def sans_arguments = self[/\A[^()]+/]
end

module MakeMakefile
  CONFIG = ::CONFIG
  MAIN = "int main(void) { return 0; }"

  # Asking the compiler

  def try_compile(source, flags = "", **, &edit) = probe(source, flags, nil, &edit)
  def try_link(source, flags = "", **, &edit) = probe(source, "", "#{flags} #{link_flags}", &edit)
  def try_run(source, flags = "", &edit) = try_link(source, flags, &edit) && !RubyVM::Toolchain.output_of_test.nil?
  def try_cflags(flags, **) = try_compile(MAIN, "-Werror #{flags}")
  def try_ldflags(flags, **) = try_link(MAIN, flags)
  def try_static_assert(truth, headers = nil, flags = "") = try_compile("#{cpp_include(headers)}_Static_assert(#{truth}, \"\");", flags)
  def macro_defined?(macro, source, flags = "") = try_compile("#{source}\n#ifndef #{macro}\n#error\n#endif\n", flags)
  alias try_cpp try_compile
  alias try_header try_compile
  alias try_cppflags try_cflags

  def try_constant(expression, headers = nil, flags = "", &edit)
    source = "#{cpp_include(headers)}int main(void) { printf(\"%lld\", (long long)(#{expression})); return 0; }"
    RubyVM::Toolchain.output_of_test&.to_i if try_link(source, flags, &edit)
  end

  # A function that no header declares still counts if it links, and so does a macro that can be called bare.
  def try_func(function, libraries, headers = nil, flags = "", &edit)
    uses = if function.end_with?(")") then ["int main(void) { #{function.gsub('""', '"x"')}; return 0; }"]
           else ["void *volatile used = (void *)#{function};", "extern void #{function}(); void use(void) { #{function}(); }"].map { "#{it}\n#{MAIN}" }
           end
    uses.any? { try_link("#{cpp_include(headers)}#{it}", "#{flags} #{libraries}", &edit) } ||
      (function.match?(/\A(rb|ruby|st)_\w+\z/) && macro_defined?(function, cpp_include(headers), flags))
  end

  def try_type(type, headers = nil, flags = "") = try_compile("#{cpp_include(headers)}int used[sizeof(#{type})];", flags)
  def try_var(name, headers = nil, flags = "") = try_compile("#{cpp_include(headers)}const volatile void *used(void) { return &#{name}; }", flags)
  def have_framework(*) = false # they are macOS's
  def have_devel? = true
  def xsystem(command, **) = system(*command)
  def cpp_include(headers) = Array(headers).flatten.map { "#include <#{it}>\n" }.join
  def message(format, *values) = printf(format, *values)
  def checking_message(target, place = nil, flags = nil) = [target, *Array(place).map { "in #{it}" }].join(" ")

  def checking_for(what, format = nil)
    print "checking #{"for " unless what.start_with?("if ", "whether ")}#{what}... "
    yield.tap { |answer| puts format ? format % [answer] : answer ? "yes" : "no" }
  end

  # Questions whose answer becomes a macro

  def have_header(header, headers = nil, flags = "", &edit)
    note("HAVE_#{header.tr_cpp}", header) { try_compile(cpp_include([*headers, header]), flags, &edit) }
  end

  def have_func(function, headers = nil, flags = "", &edit)
    note("HAVE_#{function.sans_arguments.tr_cpp}", function.funcall_style, headers) { try_func(function, "", headers, flags, &edit) }
  end

  def have_var(name, headers = nil, flags = "") = note("HAVE_#{name.tr_cpp}", name, headers) { try_var(name, headers, flags) }
  def have_type(type, headers = nil, flags = "") = note("HAVE_TYPE_#{type.tr_cpp}", type, headers) { try_type(type, headers, flags) }
  def have_macro(macro, headers = nil, flags = "") = checking_for(macro) { macro_defined?(macro, cpp_include(headers), flags) }

  def have_const(constant, headers = nil, flags = "")
    name, type = *constant
    have_code("CONST_#{name}", name, headers, flags, "#{type || "long"} used = #{"(long)" unless type}#{name};")
  end

  def have_struct_member(type, member, headers = nil, flags = "")
    found = have_code("#{type}_#{member}", "#{type}.#{member}", headers, flags, "int used = offsetof(#{type}, #{member});")
    $defs << "-DHAVE_ST_#{member.tr_cpp}" if found
    found
  end

  def check_sizeof(type, headers = nil, flags = "", &edit)
    size = checking_for("the size of #{type}", "%p") { try_constant("sizeof(#{type})", headers, flags, &edit) }
    $defs << "-DSIZEOF_#{type.tr_cpp}=#{size}" if size
    size
  end

  def check_signedness(type, headers = nil, flags = "")
    sign = checking_for("the sign of #{type}", "%p") { try_constant("(#{type})-1 < 0 ? -1 : 1", headers, flags) }
    $defs << "-DSIGNEDNESS_OF_#{type.tr_cpp}=#{format("%+d", sign)}" if sign
    sign
  end

  # Finding things

  def have_library(library, function = nil, headers = nil, flags = "", &edit)
    checking_for("-l#{library}") do
      found = function.to_s.empty? || function == "main" ? try_ldflags("#{flags} -l#{library}") : try_func(function, "-l#{library}", headers, flags, &edit)
      $libs = append_library($libs, library) if found
      found
    end
  end

  def find_library(library, function, *folders, &edit)
    former = $LIBPATH
    [nil, *folders.flat_map { it.split(":") }].any? do |folder|
      $LIBPATH = [*folder] | former
      have_library(library, function, &edit) || !($LIBPATH = former)
    end
  end

  def find_header(header, *folders)
    checking_for(header) do
      flag = ["", *folders.map { "-I#{it}".quote }].find { try_compile(cpp_include(header), it) }
      !flag.nil? && ($INCFLAGS += " #{flag}"; true)
    end
  end

  def find_executable(program, path = nil) = checking_for(program) { find_executable0(program, path) }
  def find_executable0(program, path = nil) = RubyVM::Toolchain.which(program, path && Array(path).join(":"))

  def pkg_config(package, *options)
    program = find_executable0("pkg-config") or return
    return RubyVM::Toolchain.ask(program, *options.map { "--#{it}" }, package) unless options.empty?
    found = %w[--cflags --libs-only-L --libs-only-l].map { RubyVM::Toolchain.ask(program, it, package) or return }
    $CPPFLAGS, $LDFLAGS, $libs = [$CPPFLAGS, $LDFLAGS, $libs].zip(found).map { it.join(" ") }
    found
  end

  # Flags and options

  def append_library(libraries, library) = "-l#{library} #{libraries}"
  def append_cflags(flags, **) = accepted(flags) { try_cflags(it) }.each { $CFLAGS += " #{it}" }
  def append_cppflags(flags, **) = accepted(flags) { try_cflags(it) }.each { $CPPFLAGS += " #{it}" }
  def append_ldflags(flags, **) = accepted(flags) { try_ldflags(it) }.each { $LDFLAGS += " #{it}" }
  def config_string(name, config = CONFIG) = config[name].then { block_given? ? yield(it) : it unless it.to_s.empty? }
  def with_werror(flags, options = nil) = yield(options&.[](:werror) ? "#{flags} -Werror" : flags, options)
  def arg_config(name, default = nil, &block) = $configure_args.fetch(name.tr("_", "-")) { block ? yield(name, default) : default }
  def with_config(name, default = nil, &block) = switch("--with-", "--without-", name, default, &block)
  def enable_config(name, default = nil, &block) = switch("--enable-", "--disable-", name, default, &block)

  def with_cflags(flags)
    former, $CFLAGS = $CFLAGS, flags.dup
    yield.tap { |keeps| $CFLAGS = former unless keeps }
  end

  def with_cppflags(flags)
    former, $CPPFLAGS = $CPPFLAGS, flags.dup
    yield.tap { |keeps| $CPPFLAGS = former unless keeps }
  end

  def with_ldflags(flags)
    former, $LDFLAGS = $LDFLAGS, flags.dup
    yield.tap { |keeps| $LDFLAGS = former unless keeps }
  end

  def dir_config(target, includes = nil, libraries = nil)
    includes, libraries = with_config("#{target}-dir", libraries ? nil : includes)&.then { |root| %w[include lib].map { "#{root}/#{it}" } } || [includes, libraries]
    includes, libraries = with_config("#{target}-include", includes), with_config("#{target}-lib", libraries)
    $CPPFLAGS = [*Array(includes).flat_map { it.split(":") }.map { "-I#{it}".quote }, $CPPFLAGS].join(" ")
    $LIBPATH = Array(libraries).flat_map { it.split(":") } | $LIBPATH
    [includes, libraries]
  end

  # The end

  def create_header(header = "extconf.h")
    lines = $defs.filter_map { "#define #{$1} #{$2 ? $2.gsub('\\"', '"') : 1}\n" if it =~ /\A-D([^=]+)(?:=(.*))?/ }
    File.write(header, "#ifndef #{header.tr_cpp}\n#define #{header.tr_cpp}\n#{lines.join}#endif\n")
    $extconf_h = header
  end

  def create_makefile(target, folder = nil)
    names = $objs || $srcs || (folder && Dir.children(folder).grep(/\.(c|cc|cpp|cxx)\z/).sort)
    defines = $extconf_h ? "-include #{$extconf_h.quote}" : $defs.join(" ")
    search_path = expand([*folder, *$VPATH].join("\n"))
    flags = ["#{$INCFLAGS} #{"-I#{folder}".quote if folder} #{defines} #{$CPPFLAGS}", "#{$CFLAGS} #{$ARCH_FLAG}", $CXXFLAGS, link_flags]
    RubyVM::Toolchain.plan(target, names && expand(Array(names).join("\n")), search_path, *flags.map { expand(it) })
    true
  end

  private

  def expand(text) = text.gsub(/\$[({](\w+)[)}]/) { { "srcdir" => $srcdir, "OBJEXT" => "o" }.fetch($1) { CONFIG[it] || ENV[it] } }
  def accepted(flags) = Array(flags).select { |flag| checking_for("whether #{flag} is accepted") { yield flag } }

  def link_flags
    folders = $LIBPATH.flat_map { ["-L#{it}".quote, "-Wl,-rpath,#{it}".quote] }
    [*folders, $LDFLAGS, $DLDFLAGS, $LOCAL_LIBS, $libs, $LIBS].join(" ")
  end

  def probe(source, flags, link_flags)
    source = "#include <ruby.h>\n#{source}\n"
    source = yield(source) if block_given?
    RubyVM::Toolchain.accepts(source, expand("#{$INCFLAGS} #{$CPPFLAGS} #{$CFLAGS} #{flags}"), link_flags && expand(link_flags))
  end

  def note(macro, what, headers = nil, &question)
    checking_for(checking_message(what, headers), &question).tap { |found| $defs << "-D#{macro}" if found }
  end

  def have_code(name, what, headers, flags, code)
    note("HAVE_#{name.tr_cpp}", what, headers) { try_compile("#{cpp_include(headers)}#{code}", flags) }
  end

  def switch(on, off, name, default, &block)
    name = name.delete_prefix(on)
    value = arg_config(off + name) ? false : arg_config(on + name) { block ? yield(name, default) : default }
    { "yes" => true, "no" => false }.fetch(value, value)
  end
end

module MakeMakefile::Logging
  def self.message(*) = nil
  def self.quiet=(value); end
end

include MakeMakefile
