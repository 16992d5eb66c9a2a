#include <unibuf/cub.h>
