#include TEMPLATE

#undef TYPED
#undef T
#undef STORED
#undef WIDE
