#include "select/archway_select.h"

int archway_select_version(void)
{
    return ARCHWAY_SELECT_VERSION;
}
