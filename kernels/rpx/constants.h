// RPX256's constants, as published in 0xMiden/crypto. They are initialisers, so that device code
// can have its own copy.
#pragma once

enum { RPX_WIDTH = 12, RPX_RATE = 8, RPX_DIGEST = 4, RPX_ROUNDS = 7 };

// Row i of the MDS matrix is this, turned i places to the right.
#define RPX_MDS_ROW 7, 23, 8, 26, 13, 10, 9, 7, 6, 22, 21, 8

// clang-format off
// ARK1, by round.
#define RPX_FIRST_KEYS \
    {0x50595e2460423080, 0x5a84ce185f5bae97, 0xf72973c23aa6f9cb, 0x017ca8081f617c3c, \
     0x58aa35ade9424046, 0xdbe16fa8b27faecb, 0x8a6e521e04cc3f3f, 0x2e6bc5568c881614, \
     0x8a3626330baa9677, 0xb3ddeaccfbf5a691, 0x854467ace60e8a1b, 0xe72b7a87bed131f4}, \
    {0xb43bc4a4deb5d7a5, 0x09135300915c4f81, 0x3da3ed63dae7f669, 0x380a98acc7db7371, \
     0x4de7085b5365a926, 0xb7817f191d432dd5, 0x2a284bb7bfcb3755, 0xe7889f13dd9bea2b, \
     0x73b444df687fed0b, 0x2cca04f182db3a00, 0x708e51f9a1893e3a, 0x27dbabfddab59589}, \
    {0xfacf6ea8cd7f5ebf, 0x560e4919ef81a7e9, 0xf563693084500b1b, 0x9319157e04fa6d58, \
     0x0d87e8db62da4d1a, 0x72b07b7d0a3060d1, 0x8bb0c6efce682ae2, 0x1e44efc3f951c7b5, \
     0x57ab9282afc28a97, 0x1372eb1bd827429c, 0x7b4bf8c76437d9b6, 0xb556f49d65b5affc}, \
    {0x4ec08822d1649af2, 0x4fec612ae8a20297, 0xc1807db3d406eec9, 0x12c5edbb56d825e2, \
     0xed762ceb74d62145, 0x0dee82fe5a880aa6, 0x397ae162d2d827b3, 0x70b50c4015e67d10, \
     0xc675a5e7967161e9, 0xbe4b9df1676fdba5, 0xec39c51147ca6f4b, 0x56c3e89e2d94dc42}, \
    {0x43d4474017eef67a, 0x2a02792df9c4708c, 0x8528a35711d49dd3, 0x921cfe7a0d5480ef, \
     0x6d24fd145d1acea7, 0xf3544cec7c8fb490, 0x503c812a00ba9267, 0xec41ad6d8ae8801e, \
     0x018596a32ae63fc7, 0x6359a43c0ec3956d, 0x29028ad62f22f702, 0x6729e445d0ce55d9}, \
    {0xe254ba7b438cb541, 0xa6378971bfbfb3da, 0xadeb7834c155923f, 0xca8b77f99f834e42, \
     0x65319f21e97797b8, 0x4c88374b5dd3159d, 0x8b228fd24a337113, 0x6538c386d1e55bfd, \
     0x5d609f3f4a01143c, 0x57e126a4f4cf409e, 0xb843cef8c2faf7e4, 0x2417d2a27b45b944}, \
    {0x62da3f9791d3ab16, 0x0e5a3c7794118cf2, 0x6b1b386ae880f795, 0x29e5e505b3f5a91a, \
     0x9e426915297df504, 0x8eabf5c551ce1736, 0x04adcf0ec4e3f6e2, 0xb909bf5acd54f805, \
     0x31e81abbef89ddf8, 0x7077eea8de2e5d38, 0xc713e6261be1babd, 0xec6ea1039669e548}

// ARK2 of rounds 0, 2 and 4, which alone have a second half.
#define RPX_SECOND_KEYS \
    {0x545610627c0e253f, 0xd4050299cc1d7937, 0x4a5e0feefb8988e1, 0xc586c83181332146, \
     0xbf691615416d26e5, 0xa1301a4712135881, 0xce60a1a2007bbdae, 0x8cd5c7eb4e3b7a2b, \
     0x3ddbf8040326e3f7, 0xd85d99ae231fd27b, 0x8ba8176a640fa5c7, 0xc510d0790d441656}, \
    {0x6f58c0a8643b651f, 0xd05b57d23a80df96, 0x3e3fb28855baeb0d, 0xad5476203073cf51, \
     0x83d8634a982015b0, 0x1c8147561adbf416, 0xac5f3488c1ee4e2a, 0x04f0bbddf9fd028b, \
     0x7de3771f68feaf14, 0xb12aa71a8096d2d8, 0x7d89c6216fe08363, 0xb38055125e76c95a}, \
    {0x60e616ffff6d6221, 0xc3326eb1c066f68b, 0xe450b29006e2a864, 0x631350b987e27ae7, \
     0x7d11141c0755e6d7, 0xcae34d92dc29f5c1, 0x135b5f370979e6d3, 0x4053390604d15b1f, \
     0xe1100aa2bedbac65, 0x95a16c738e50183b, 0x5efb96ea7a0b1962, 0x67573c0c226bf3d7}
// clang-format on
