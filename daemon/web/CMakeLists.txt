judged_library(web USES store control catalog PACKAGES libmicrohttpd md4c-html)

# Each file of pages/ is built in, and listed in page_list.h as PAGE(symbol, "name").
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/pages
     pages/*.html pages/*.css pages/*.js pages/*.svg)
set(page_list "")
foreach(page ${pages})
    string(MAKE_C_IDENTIFIER page_${page} symbol)
    judged_embed(web ${symbol} pages/${page})
    string(APPEND page_list "PAGE(${symbol}, \"${page}\")\n")
endforeach()
file(CONFIGURE OUTPUT page_list.h CONTENT "${page_list}")
target_include_directories(web PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
