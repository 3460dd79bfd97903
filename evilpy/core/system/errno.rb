# The namespace that errno.py fills.

module Errno; end
