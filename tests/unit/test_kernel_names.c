#include "check.h"
#include "model/collective.h"
#include "model/precision.h"

TEST(collectives_are_known_in_any_library_mangled_or_not) {
    static const struct {
        const char *name;
        enum operation operation;
    } KERNELS[] = {
        {"ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
         OPERATION_ALL_REDUCE},
        {"_Z21ncclDevKernel_GenericP11ncclDevComm", OPERATION_OTHER},
        {"void rccl_main_kernel<false>(ncclDevComm*)", OPERATION_OTHER},
        {"mscclKernel_Sum_half_LL(ncclDevComm*)", OPERATION_OTHER},
        {"_ZN12_GLOBAL__N_126two_shot_all_reduce_kernelIfLi16ELi2EEEvPPT_", OPERATION_ALL_REDUCE},
        {"void (anonymous namespace)::multimem_all_gather_kernel<16>(char*)", OPERATION_ALL_GATHER},
        {"void multimem_one_shot_all_reduce_kernel<float, 16>(float*)", OPERATION_ALL_REDUCE},
        {"_ZN4c10d16symmetric_memory14barrier_kernelEPPjiiim", OPERATION_OTHER},
        {"c10d::nccl_extension::all_to_all_lsa_kernel", OPERATION_OTHER},
        {"c10d::nvshmem_extension::allToAllV(void*)", OPERATION_OTHER},
        {"void barrier_on_stream_kernel_threadgroup<1>(int, int)", OPERATION_OTHER},
        {"_ZN4vllm26cross_device_reduce_1stageI6__halfLi2EEEvPNS_8RankDataE", OPERATION_ALL_REDUCE},
        {"void deep_ep::intranode::notify_dispatch<8>(int const*)", OPERATION_OTHER},
        {"void userbuffers_fp16_sum_inplace_gpu_rr_rs_oop<8>(int)", OPERATION_REDUCE_SCATTER},
        {"void deep_ep::layout::get_dispatch_layout<256, 4, 8>(long const*)", OPERATION_NONE},
        {"triton_poi_fused_add_one_shot_all_reduce_0", OPERATION_NONE},
        {"void at::native::reduce_kernel<512, 1>(at::native::ReduceOp)", OPERATION_NONE},
        {"void cub::DeviceReduceKernel<float>(float*)", OPERATION_NONE},
        {"void at::native::index_funcclamp_kernel(float*)", OPERATION_NONE}};
    for (size_t i = 0; i < COUNT_OF(KERNELS); i++)
        if (collective_operation(KERNELS[i].name) != KERNELS[i].operation)
            fail_msg("wrong for %s", KERNELS[i].name);
}

TEST(the_narrowest_format_in_a_name_is_its_precision) {
    assert_int_equal(precision_of("ampere_sgemm_128x64_nn"), PRECISION_FP32);
    assert_int_equal(precision_of("sm80_xmma_gemm_tf32f32_tf32f32_f32_nn"), PRECISION_TF32);
    assert_int_equal(precision_of("sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn"), PRECISION_BF16);
    assert_int_equal(precision_of("ampere_fp16_s16816gemm_fp16_128x128_ldg8_f2f"), PRECISION_FP16);
    assert_int_equal(precision_of("sm90_xmma_gemm_e4m3bf16_e4m3f32_f32_tn"), PRECISION_FP8);
    assert_int_equal(precision_of("triton_poi_fused_add_0"), PRECISION_UNKNOWN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(collectives_are_known_in_any_library_mangled_or_not),
        cmocka_unit_test(the_narrowest_format_in_a_name_is_its_precision),
    };
    return cmocka_run_group_tests_name("kernel_names", tests, NULL, NULL);
}
