"""C extensions: building them against the project's own ruby.h, and running them on the heap itself.

include/, shim/   what is compiled into each extension; headers.py generates the rest from structs/ and api/
api/              CRuby's C API, each function declared once through signatures.py
boundary.py       calls from Ruby to C and back;  collecting.py  what C holds, for the collector
watchers/         the trace, the copying mode, and the search for forgotten marks and guards
build/            extconf.rb and the compiler;  loading.py  what `require` does with the result
"""
