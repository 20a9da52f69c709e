# Run by cpack on the installed files: puts them as Debian wants them.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
execute_process(COMMAND gzip -9n ${share}/man/man1/archway.1 COMMAND_ERROR_IS_FATAL ANY)
