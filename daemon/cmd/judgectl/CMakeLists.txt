if(EXISTS ${PROJECT_SOURCE_DIR}/daemon/catalog/CMakeLists.txt)
    judged_program(judgectl USES catalog control grade setter store)
endif()
