// Four blocks in two rows and two columns pass two turns of data through one stage. The first block of a row
// sends `a` to that row, and the first of a column sends `b` to that column. Block 3 is slow to read.
#include "harness/buffer.cuh"
#include "harness/wait.cuh"
#include "ptx/cluster.cuh"
#include "ptx/dsmem.cuh"
#include "ptx/mbarrier.cuh"

__global__ void __cluster_dims__(4) pipeline(uint32_t* sums, bool tells_all) {
  __shared__ uint64_t full, empty;
  __shared__ uint32_t a, b;
  const uint32_t rank = ptx::cluster_ctarank(), row = rank % 2, column = rank / 2;
  ptx::mbarrier_init(&full, 1);
  ptx::mbarrier_init(&empty, tells_all ? 4 : 3);
  ptx::fence_mbarrier_init();
  ptx::cluster_sync();
  uint32_t sum = 0;
  for (uint32_t turn = 0; turn < 2; ++turn) {
    if (turn) kb::wait(&empty, 0);
    ptx::mbarrier_arrive_expect_tx(&full, sizeof(a) + sizeof(b));
    for (uint32_t to = 0; to < 4; ++to) {
      if (column == 0 && to % 2 == row) ptx::st_async(ptx::mapa(&a, to), turn + 1, ptx::mapa(&full, to));
      if (row == 0 && to / 2 == column) ptx::st_async(ptx::mapa(&b, to), turn + 1, ptx::mapa(&full, to));
    }
    kb::wait(&full, turn);
    if (rank == 3) __nanosleep(200'000);
    sum += *(volatile uint32_t*)&a + *(volatile uint32_t*)&b;
    // region: release
    for (uint32_t to = 0; to < 4; ++to) {
      if (tells_all || to % 2 == row || to / 2 == column) ptx::mbarrier_arrive_cluster(&empty, to);
    }
    // endregion
  }
  sums[rank] = sum;
  ptx::cluster_sync();
}

std::vector<uint32_t> sums_of(bool tells_all) {
  kb::Buffer<uint32_t> sums(4);
  pipeline<<<4, 1>>>(sums.data(), tells_all);
  return sums.read();
}

int main() {
  constexpr uint32_t kRight = 2 * (1 + 2);
  kb::report_check("releasing to the row and the column: a slow block reads the next turn's data",
                   sums_of(false)[3] > kRight);
  kb::report_check("releasing to every block: all read their own turn's data",
                   sums_of(true) == std::vector(4, kRight));
  return kb::exit_status();
}
