/* Copies chosen rows of one array to chosen rows of another. */

extern "C" __global__ void __launch_bounds__(BLOCK) kernel(const Move m)
{
    const int64 i = int64(blockIdx.x) * BLOCK + threadIdx.x, row = i / m.size, byte = i % m.size;
    if (row >= m.count)
        return;
    const int64 to = m.to_rows ? m.to_rows[row] : row;
    const int64 source = m.source_rows ? m.source_rows[row] : row;
    for (int64 layer = 0; layer < m.layers; layer++)
        m.to[(layer * m.to_pitch + to) * m.size + byte] =
            m.source[(layer * m.source_pitch + source) * m.size + byte];
}
