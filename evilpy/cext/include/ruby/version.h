/* The API follows the language, which is Ruby 4.0's. The structs are those of 2.6. */
#ifndef RUBY_VERSION_H
#define RUBY_VERSION_H 1

#define RUBY_API_VERSION_MAJOR 4
#define RUBY_API_VERSION_MINOR 0
#define RUBY_API_VERSION_TEENY 0
#define RUBY_API_VERSION_CODE (RUBY_API_VERSION_MAJOR * 10000 + RUBY_API_VERSION_MINOR * 100 + RUBY_API_VERSION_TEENY)

#endif
