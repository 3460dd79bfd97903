# `require "English"`: words for the global variables that are punctuation.

class Object
  {
    ERROR_INFO: "$!", ERROR_POSITION: "$@", FS: "$;", FIELD_SEPARATOR: "$;", OFS: "$,", OUTPUT_FIELD_SEPARATOR: "$,",
    RS: "$/", INPUT_RECORD_SEPARATOR: "$/", ORS: "$\\", OUTPUT_RECORD_SEPARATOR: "$\\", NR: "$.", INPUT_LINE_NUMBER: "$.",
    LAST_READ_LINE: "$_", DEFAULT_OUTPUT: "$>", DEFAULT_INPUT: "$<", PID: "$$", PROCESS_ID: "$$", CHILD_STATUS: "$?",
    ARGV: "$*", LAST_MATCH_INFO: "$~", MATCH: "$&", PREMATCH: "$`", POSTMATCH: "$'", LAST_PAREN_MATCH: "$+"
  }.each { |word, mark| TOPLEVEL_BINDING.eval("alias $#{word} #{mark}") }
end
