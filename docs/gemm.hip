// C = A * B^T in 16x16 tiles on gfx90a, gfx942 or gfx950. Each wave computes TILES tiles of one row of tiles.
//
// A is 16 * gridDim.x by K and B is 16 * TILES by K, both row-major f16. C is row-major f32.
// Only clang is needed to build it, so it spells out the little that it needs of HIP's headers.

#include "wavecheck_pin.h"

#define __global__ __attribute__((global))
#define __launch_bounds__(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))

using half4 = _Float16 __attribute__((ext_vector_type(4)));
using float4 = float __attribute__((ext_vector_type(4)));

constexpr int K = 64;
constexpr int TILES = 2;

template <int FirstVgpr> static __attribute__((device)) void multiply(const half4 *a, const half4 *b, float *c) {
  const int lane = __builtin_amdgcn_workitem_id_x();
  const int first_row = 16 * __builtin_amdgcn_workgroup_id_x();
  const int index = lane % 16, group = lane / 16;

  WAVECHECK_PIN_VGPR(FirstVgpr) float4 sums[TILES] = {};
  auto step = [&](int k) {
    WAVECHECK_PIN_VGPR(24) half4 left = a[((first_row + index) * K + k) / 4 + group];
#pragma unroll
    for (int tile = 0; tile < TILES; ++tile) {
      half4 right = b[((16 * tile + index) * K + k) / 4 + group];
      sums[tile] = __builtin_amdgcn_mfma_f32_16x16x16f16(left, right, sums[tile], 0, 0, 0);
    }
  };
#pragma nounroll
  for (int k = 0; k < K; k += 16)
    step(k);

#pragma unroll
  for (int tile = 0; tile < TILES; ++tile)
#pragma unroll
    for (int row = 0; row < 4; ++row)
      c[(first_row + 4 * group + row) * 16 * TILES + 16 * tile + index] = sums[tile][row];
}

extern "C" __global__ __launch_bounds__(64) void gemm(const half4 *a, const half4 *b, float *c) {
  multiply<16>(a, b, c);
}
