# As much of RbConfig as an extconf.rb asks about.
module RbConfig
  cpu, os = RUBY_PLATFORM.split("-", 2)
  CONFIG = {
    "host_os" => os, "target_os" => os, "host_cpu" => cpu, "target_cpu" => cpu,
    "arch" => RUBY_PLATFORM, "host" => RUBY_PLATFORM, "target" => RUBY_PLATFORM,
    "ruby_install_name" => "evilpy", "RUBY_INSTALL_NAME" => "evilpy", "ruby_version" => RUBY_VERSION,
    "MAJOR" => RUBY_VERSION.split(".")[0], "MINOR" => RUBY_VERSION.split(".")[1],
    "CC" => ENV.fetch("CC", "cc"), "CXX" => ENV.fetch("CXX", "c++"), "GCC" => "yes",
    "DLEXT" => "so", "SOEXT" => "so", "OBJEXT" => "o", "LIBEXT" => "a",
    "prefix" => "/usr", "libdir" => "/usr/lib", "includedir" => "/usr/include",
    **%w[EXEEXT CFLAGS CXXFLAGS CPPFLAGS LDFLAGS DLDFLAGS LIBS cflags optflags debugflags warnflags].to_h { [it, ""] }
  }.transform_values(&:dup)
  MAKEFILE_CONFIG = CONFIG
end
