#include "format/problem_loader.h"

int icpc_package_read(struct loader *loader, const struct node *root G_GNUC_UNUSED)
{
    return loader_fail(loader, "", "ICPC packages are not supported yet");
}
