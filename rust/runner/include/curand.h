// cuRAND's interface for the host. A kernel can call none of it, but a struct may hold its types.
#pragma once

enum curandStatus { CURAND_STATUS_SUCCESS };
typedef curandStatus curandStatus_t;
typedef struct curandGenerator_st* curandGenerator_t;
typedef unsigned curandDirectionVectors32_t[32];
typedef unsigned long long curandDirectionVectors64_t[64];
