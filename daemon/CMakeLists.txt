# Every folder here and under cmd/ is one library or program. docs/architecture.md has the map.
file(GLOB modules CONFIGURE_DEPENDS */CMakeLists.txt cmd/*/CMakeLists.txt)
foreach(module ${modules})
    get_filename_component(folder ${module} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
