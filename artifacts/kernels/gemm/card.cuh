// What the launchers ask of the card.
#pragma once

#include <map>

#include "arguments.cuh"

namespace gemm {

static __global__ void empty_kernel() {}

// How many blocks run at once, by blocks on an SM (less one) and blocks in a cluster. A cluster must fit one
// group of SMs, and cards differ in those groups, so this is asked of the card.
struct Card {
  int capacity[2][9];
  double bytes_a_ns;  // the memory's peak

  int sms() const { return capacity[0][1]; }

  static cudaError_t of_current_device(const Card*& card, int& device) {
    thread_local std::map<int, Card> known;
    cudaError_t status = cudaGetDevice(&device);
    if (status) return status;
    if (!known.contains(device)) {
      Card asked{};
      status = cudaFuncSetAttribute(empty_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kWholeSm);
      for (unsigned i = 0; i < 16 && !status; ++i) {
        const unsigned half = i / 8, blocks = i % 8 + 1;
        cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension,
                                    .val = {.clusterDim = {blocks, 1, 1}}};
        const cudaLaunchConfig_t config{blocks, 320, size_t(half ? kHalfSm : kWholeSm), nullptr, &cluster, 1};
        status = cudaOccupancyMaxActiveClusters(&asked.capacity[half][blocks], empty_kernel, &config);
        asked.capacity[half][blocks] *= blocks;
      }
      int kilohertz, bits;
      if (!status) status = cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, device);
      if (!status) status = cudaDeviceGetAttribute(&bits, cudaDevAttrGlobalMemoryBusWidth, device);
      if (status) return status;
      asked.bytes_a_ns = 2e-6 * kilohertz * bits / 8;
      known[device] = asked;
    }
    card = &known[device];
    return cudaSuccess;
  }
};

}  // namespace gemm
