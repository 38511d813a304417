// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Asks for a local variable to be kept in given vector registers:
//
//     WAVECHECK_PIN_AGPR(16) float4 accumulator = {};
//
// The number is that of the first register, and may be any constant expression. The macros only annotate
// the variable. `wavecheck opt --passes pin-locals` turns annotations into pins; see docs/hip.md.

#ifndef WAVECHECK_PIN_H
#define WAVECHECK_PIN_H

#if defined(__clang__) && defined(__AMDGCN__)
#define WAVECHECK_PIN_VGPR(...) __attribute__((annotate("amdgpu_pin_vgpr", (int)(__VA_ARGS__))))
#define WAVECHECK_PIN_AGPR(...) __attribute__((annotate("amdgpu_pin_agpr", (int)(__VA_ARGS__))))
#else
#define WAVECHECK_PIN_VGPR(...)
#define WAVECHECK_PIN_AGPR(...)
#endif

#endif
