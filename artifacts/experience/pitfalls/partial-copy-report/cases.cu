// Copies 26 bytes into 32 of shared memory, with cp.async's zero fill. `partial` allocates just those 26, and
// `padded` allocates 32.
#include <string>
#include <vector>

#include "harness/cuda_check.h"
#include "ptx/cp_async.cuh"

__global__ void copy(uint4* out, const char* in, int size) {
  __shared__ uint4 stage[2];
  // region: partial
  const int at = 16 * threadIdx.x, remaining = min(16, size - at);
  ptx::cp_async_zfill<16>(&stage[threadIdx.x], in + at, remaining);
  // endregion
  ptx::cp_async_commit_group();
  ptx::cp_async_wait_group<0>();
  out[threadIdx.x] = stage[threadIdx.x];
}

int main(int, char** words) {
  const std::string name = words[1];
  const int size = 26;
  char* in;
  uint4* out;
  kb::must(cudaMalloc(&in, name == "padded" ? 32 : size));
  kb::must(cudaMalloc(&out, 32));
  kb::must(cudaMemset(in, 7, size));
  kb::must(cudaMemset(out, 9, 32));
  copy<<<1, 2>>>(out, in, size);
  std::vector<char> got(32), want(size, 7);
  want.resize(32);
  kb::must(cudaMemcpy(got.data(), out, 32, cudaMemcpyDeviceToHost));
  return got != want;
}
