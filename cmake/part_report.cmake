# The files of the HTML report, as C arrays. At build time this file runs again as a script, to write them.
set(page ${CMAKE_CURRENT_LIST_DIR}/../src/report/page)
set(PAGE_MARKUP page.html)
set(PAGE_STYLE page.css)
set(PAGE_SCRIPT data.js text.js timeline.js controls.js tables.js main.js)

if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(page_files ${PAGE_MARKUP} ${PAGE_STYLE} ${PAGE_SCRIPT})
  list(TRANSFORM page_files PREPEND ${page}/)
  add_custom_command(OUTPUT page_files.c
                     COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_LIST_FILE}
                     DEPENDS ${page_files} ${CMAKE_CURRENT_LIST_FILE}
                     VERBATIM)
  target_sources(archway_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_files.c)
  return()
endif()

set(source "#include \"report/page_files.h\"\n")
foreach(name PAGE_MARKUP PAGE_STYLE PAGE_SCRIPT)
  string(APPEND source "const char ${name}[] =\n")
  foreach(file ${${name}})
    file(READ ${page}/${file} text)
    # The modules become one, each after those that it imports.
    string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
    string(HEX "${text}" digits)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped ${digits})
    string(APPEND source "\"${escaped}\"\n")
  endforeach()
  string(APPEND source ";\n")
endforeach()
file(WRITE page_files.c "${source}")
