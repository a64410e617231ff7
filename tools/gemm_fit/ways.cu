// Lists and times the likely ways of one mode, KB_MODE, for ways.py.
#include "../../artifacts/kernels/gemm/gemm.cuh"
#include "../../artifacts/kernels/gemm/modes.cuh"

#define EXPORT extern "C" __attribute__((visibility("default")))

using namespace gemm;
using Swept = modes::KB_MODE;
constexpr int kBytes = sizeof(Swept::In);

struct Product {
  int64_t m, n, k, groups;
};

struct Operands {
  char *d, *a, *b;
  const float* scales;
  const int* group_ends;
  const uint4* filler;  // 128 MiB
};

static Arguments arguments(const Product& p) {
  static const int some_ends = 0;  // choosing asks only whether there are any
  const auto pitch = [&](ptx::Major major, int64_t rows) { return major == ptx::Major::kK ? p.k : rows; };
  return {.m = p.m,
          .n = p.n,
          .k = p.k,
          .d_pitch = p.n,
          .a_pitch = pitch(kMajorA<Swept>, p.m),
          .b_pitch = pitch(kMajorB<Swept>, p.n),
          .group_ends = p.groups > 1 ? &some_ends : nullptr,
          .groups = p.groups};
}

EXPORT int ask_card(Card* answer) {
  const Card* card;
  int device;
  const cudaError_t status = Card::of_current_device(card, device);
  if (!status) *answer = *card;
  return status;
}

// `take` gets each way's choices, the formula's time, the corrected time and the features. It needs no GPU.
EXPORT void list_ways(const Product* product, const Card* card,
                      void (*take)(const int*, double, double, const float*, int)) {
  const Arguments x = arguments(*product);
  each_likely_way<Swept>(x, *card, [&](const Way& way, const Tuning& t, const Estimate& time) {
    const int choices[]{t.tiling, t.split, t.height, t.width, t.tall, t.share_a, t.share_b, t.blocks_an_sm};
    const auto told = features<Swept>(way, time, x, *card);
    take(choices, time.ns, time.ns * correction(told), told.data(), told.size());
  });
}

// Empties the L2 of the operands, and then lets the card rest.
__global__ void clear_and_rest(const uint4* filler, char* sink, int64_t cycles) {
  unsigned sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < 8 << 20; i += gridDim.x * blockDim.x)
    sum += filler[i].x;
  if (sum == 1) *sink = 0;
  for (const int64_t start = clock64(); !blockIdx.x && !threadIdx.x && clock64() - start < cycles;) {
  }
}

// Nanoseconds a call, in the second replay of a graph whose calls each read other weights. It is 0 if
// the launcher refuses the way, and negative after a fault.
EXPORT double time_way(const Product* product, const int* c, const Operands* on, int calls, double rest_us) {
  Arguments x = arguments(*product);
  x.d = on->d, x.a = on->a, x.group_ends = x.group_ends ? on->group_ends : nullptr;
  x.scale_a = {on->scales, 1, x.m}, x.scale_b = {on->scales, divide_up(x.k, 128), 1};
  const cudaStream_t stream = cudaStreamPerThread;
  const char* refusal = nullptr;
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  for (int call = 0; call < calls && !refusal; ++call) {
    x.b = on->b + call * x.groups * x.n * x.k * kBytes;
    refusal = gemm::gemm<Swept>(x, {}, stream, {c[0], c[1], c[2], c[3], c[4] != 0, c[5], c[6], c[7]});
  }
  if (cudaStreamEndCapture(stream, &graph)) return -1;
  if (refusal) return cudaGraphDestroy(graph), 0;
  cudaGraphExec_t replay;
  if (cudaGraphInstantiate(&replay, graph) || cudaGraphUpload(replay, stream)) return -1;
  cudaEvent_t start, stop;
  cudaEventCreate(&start), cudaEventCreate(&stop);
  cudaGraphLaunch(replay, stream);
  clear_and_rest<<<528, 512, 0, stream>>>(on->filler, on->d, 2000 * rest_us);
  cudaEventRecord(start, stream), cudaGraphLaunch(replay, stream), cudaEventRecord(stop, stream);
  float ms;
  if (cudaStreamSynchronize(stream) || cudaEventElapsedTime(&ms, start, stop)) return -1;
  cudaEventDestroy(start), cudaEventDestroy(stop);
  cudaGraphExecDestroy(replay), cudaGraphDestroy(graph);
  return 1e6 * ms / calls;
}
