#include "lists.h"

AV *mqx_mortal_array(pTHX) {
    return (AV *)sv_2mortal((SV *)newAV());
}

SSize_t mqx_return_list(pTHX_ SSize_t ax, AV *list) {
    const SSize_t count = AvFILLp(list) + 1;
    SV **sp = PL_stack_base + ax - 1;
    EXTEND(sp, count);
    for (SSize_t i = 0; i < count; i++)
        ST(i) = sv_2mortal(AvARRAY(list)[i]);
    AvFILLp(list) = -1;
    return count;
}
