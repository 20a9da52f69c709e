# The man page, the shells' completions and the manifest's schema, which the program prints.
set(ARCHWAY_HOST_PROGRAM "" CACHE FILEPATH
    "In a cross build, an archway of this version that runs here and prints the man page")

install(DIRECTORY docs/ DESTINATION share/doc/archway)

if(ARCHWAY_HOST_PROGRAM)
  set(printer ${ARCHWAY_HOST_PROGRAM})
elseif(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(printer archway)
else()
  message(STATUS "The man page, completions and schema are left out of this cross build: "
                 "set ARCHWAY_HOST_PROGRAM or CMAKE_CROSSCOMPILING_EMULATOR")
  return()
endif()

# Installs what `archway ARGN` prints as share/PATH.
function(install_printed path)
  set(file ${PROJECT_BINARY_DIR}/share/${path})
  get_filename_component(folder ${path} DIRECTORY)
  add_custom_command(OUTPUT ${file}
    COMMAND ${CMAKE_COMMAND} -E make_directory share/${folder}
    COMMAND ${printer} ${ARGN} > share/${path}.new
    COMMAND ${CMAKE_COMMAND} -E rename share/${path}.new share/${path}
    DEPENDS ${printer} VERBATIM)
  install(FILES ${file} DESTINATION share/${folder})
  set(printed ${printed} ${file} PARENT_SCOPE)
endfunction()

install_printed(man/man1/archway.1 manual)
install_printed(bash-completion/completions/archway completions bash)
install_printed(zsh/site-functions/_archway completions zsh)
install_printed(fish/vendor_completions.d/archway.fish completions fish)
install_printed(archway/archway.schema.json schema)
add_custom_target(archway-manual ALL DEPENDS ${printed})
