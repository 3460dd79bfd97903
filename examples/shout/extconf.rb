require "mkmf"

# `evilpy cext build examples/shout -- --disable-mark` builds it with a bug, for --gc-stress to find.
$defs << "-DFORGET_TO_MARK" unless enable_config("mark", true)

create_makefile "shout"
