# Turns files of named SQL statements into C strings. Run by adit_generate() as:
#   cmake -DOUTPUT=dir/sql -DFILES=a.sql;b.sql -P named_sql.cmake
# It writes dir/sql.c and dir/sql.h. The statement after the line "-- name: first" becomes
# sql_first, without its comment lines. "-- script: first" names several statements that run
# together. For the tests, sql_all lists every statement that is not in a script.
#
# The text is taken a line at a time, and never as a CMake list, which would split it at each ";".
cmake_minimum_required(VERSION 3.25)

function(refuse place problem)
  message(FATAL_ERROR " ${place}: ${problem}")
endfunction()

# Adds the statement that has been read, if there is one, to the output.
macro(finish_statement)
  if(DEFINED name)
    if(NOT code MATCHES ";[ \n]*$")
      refuse("${defined_${name}}" "${name} must be SQL that ends with a semicolon")
    endif()
    string(APPEND declarations "extern const char sql_${name}[];\n")
    string(APPEND definitions "\nconst char sql_${name}[] =${literals};\n")
    if(kind STREQUAL "name")
      string(APPEND table "    {\"${name}\", sql_${name}},\n")
      math(EXPR count "${count} + 1")
    endif()
    unset(name)
  endif()
endmacro()

macro(begin_statement)
  if(NOT line MATCHES "^-- (name|script): ([a-z][a-z0-9_]*)$")
    refuse("${place}" "write a name as \"-- name: lower_case_words\", on a line of its own")
  endif()
  set(kind "${CMAKE_MATCH_1}")
  set(name "${CMAKE_MATCH_2}")
  if(DEFINED defined_${name})
    refuse("${place}" "the name ${name} is already used at ${defined_${name}}")
  endif()
  set(defined_${name} "${place}")
  set(literals "")
  set(code "") # The SQL without its strings and comments, in which each ";" ends a statement.
endmacro()

function(add_line)
  string(REGEX REPLACE "'[^']*'|--.*" "" bare "${line}")
  string(APPEND code "${bare}\n")
  # SQLite would prepare the first of two statements, and silently ignore the second.
  if(NOT DEFINED name OR (kind STREQUAL "name" AND code MATCHES ";[ \n]*[^ \n]"))
    refuse("${place}" "this statement has no name: put a line \"-- name: NAME\" before it")
  endif()
  string(REGEX REPLACE [[([\"?])]] [[\\\1]] escaped "${line}")
  set(code "${code}" PARENT_SCOPE)
  set(literals "${literals}\n    \"${escaped}\\n\"" PARENT_SCOPE)
endfunction()

set(count 0)
foreach(file IN LISTS FILES)
  file(READ "${file}" rest)
  string(REPLACE "\r" "" rest "${rest}\n")
  set(number 0)
  while(NOT rest STREQUAL "")
    string(FIND "${rest}" "\n" end)
    string(SUBSTRING "${rest}" 0 ${end} line)
    math(EXPR end "${end} + 1")
    string(SUBSTRING "${rest}" ${end} -1 rest)
    math(EXPR number "${number} + 1")
    set(place "${file}:${number}")
    if(line MATCHES "^[ \t]*--[ \t]*(name|script):")
      finish_statement()
      begin_statement()
    elseif(NOT line MATCHES "^[ \t]*(--|$)")
      add_line()
    endif()
  endwhile()
  finish_statement()
endforeach()

file(WRITE "${OUTPUT}.h"
     "#pragma once\n\n${declarations}\nenum { SQL_COUNT = ${count} };\n\n"
     "struct named_sql {\n    const char *name, *sql;\n};\n\n"
     "extern const struct named_sql sql_all[SQL_COUNT];\n")
file(WRITE "${OUTPUT}.c"
     "#include \"${OUTPUT}.h\"\n${definitions}\n"
     "const struct named_sql sql_all[] = {\n${table}};\n")
