# The Debian package, which `cpack` makes in the build folder.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/debian_layout.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The Archway project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "builds one source tree for every GPU and CPU, and ships the result")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A build tool and compiler cache for C, C++, CUDA and HIP. The package also holds
the libraries that choose and unpack a variant on the user's machine.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, g++")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, ninja-build")
include(CPack)
