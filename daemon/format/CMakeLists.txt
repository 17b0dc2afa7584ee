judged_library(format USES model PACKAGES yaml-0.1 jansson)
