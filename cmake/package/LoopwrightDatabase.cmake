# cmake -DFOLDER=... -DDIRECTORY=... -DSOURCE=... -P LoopwrightDatabase.cmake
#
# Turns FOLDER/command.txt into FOLDER/compile_commands.json, which generator expressions cannot
# quote for. Each line is one word, or after SHELL: any number of them, or after PCH: a header.
cmake_minimum_required(VERSION 3.20)

# The same escapes serve for JSON and for the database's shell.
function(quote result text)
  string(REPLACE "\\" "\\\\" text "${text}")
  string(REPLACE "\"" "\\\"" text "${text}")
  set(${result} "\"${text}\"" PARENT_SCOPE)
endfunction()

file(READ "${FOLDER}/command.txt" rest)
string(APPEND rest "${SOURCE}\n")
set(command "")
while(rest MATCHES "^\n*([^\n]+)\n(.*)$")
  set(line "${CMAKE_MATCH_1}")
  set(rest "${CMAKE_MATCH_2}")
  if(line MATCHES "^SHELL:(.*)")
    string(REPLACE "\t" " " words "${CMAKE_MATCH_1}")
  elseif(line MATCHES "^PCH:[<\"]?([^>\"]*)")
    quote(words "${CMAKE_MATCH_1}")
    set(words "-include ${words}")
  else()
    quote(words "${line}")
  endif()
  string(APPEND command "${words} ")
endwhile()

quote(directory "${DIRECTORY}")
quote(file "${SOURCE}")
quote(command "${command}")
file(WRITE "${FOLDER}/compile_commands.json"
     "[{\"directory\": ${directory}, \"file\": ${file}, \"command\": ${command}}]\n")
