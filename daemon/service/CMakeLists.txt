judged_library(service USES queue pool store catalog control sandbox PACKAGES libuv libsystemd)
