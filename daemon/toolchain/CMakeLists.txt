judged_library(toolchain USES model sandbox)

# scripts.c gets a line SCRIPT(symbol, "name") for each file of the scripts folder.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/scripts
     scripts/*.sh scripts/*.py scripts/*.java)
set(listing "")
foreach(script ${scripts})
    string(MAKE_C_IDENTIFIER script_${script} symbol)
    judged_embed(toolchain ${symbol} scripts/${script})
    string(APPEND listing "SCRIPT(${symbol}, \"${script}\")\n")
endforeach()
file(CONFIGURE OUTPUT script_list.inc CONTENT "${listing}")
target_include_directories(toolchain PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
