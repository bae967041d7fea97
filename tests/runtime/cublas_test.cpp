// cuBLAS on small integers, where no order of addition rounds. It passes on an H100, and under `simtcheck run`.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <bit>
#include <complex>
#include <vector>

namespace {

#define OK(call) ASSERT_EQ(static_cast<int>(call), 0)

template <class T>
class OnDevice {
 public:
  OnDevice(std::initializer_list<T> values) : size_(values.size()) {
    cudaMalloc(&data_, size_ * sizeof(T));
    cudaMemcpy(data_, values.begin(), size_ * sizeof(T), cudaMemcpyHostToDevice);
  }

  template <class As = T>
  As* data() const {
    return static_cast<As*>(data_);
  }

  std::vector<T> read() const {
    std::vector<T> values(size_);
    cublasGetVector(static_cast<int>(size_), sizeof(T), data_, 1, values.data(), 1);
    return values;
  }

 private:
  void* data_ = nullptr;
  size_t size_;
};

using Floats = std::vector<float>;
using Complex = std::complex<double>;

class Cublas : public testing::Test {
 protected:
  Cublas() { cublasCreate(&handle); }
  ~Cublas() override { cublasDestroy(handle); }

  cublasHandle_t handle = nullptr;
  const float zero = 0;
  const float one = 1;
  const float two = 2;
  const OnDevice<float> x{1, -4, 2, 2};
  const OnDevice<float> y{10, 20, 30, 40};
};

TEST_F(Cublas, StepsThroughVectorsEitherWay) {
  OK(cublasSaxpy(handle, 2, &two, x.data(), -1, y.data(), 2));
  EXPECT_EQ(y.read(), (Floats{2, 20, 32, 40}));
  OK(cublasSswap(handle, 2, x.data(), 2, y.data(), 1));
  EXPECT_EQ(x.read(), (Floats{2, -4, 20, 2}));
  OK(cublasScopy_64(handle, 4, x.data(), 1, y.data(), -1));
  OK(cublasSscal(handle, 2, &two, y.data(), 3));
  EXPECT_EQ(y.read(), (Floats{4, 20, -4, 4}));
  OK(cublasSrot(handle, 1, x.data(), 1, y.data(), 1, &one, &two));
  EXPECT_EQ(x.read()[0], 10);
  EXPECT_EQ(y.read()[0], 0);
}

TEST_F(Cublas, GivesMeasuresToTheHostOrTheDevice) {
  Floats found(3);
  int largest = 0;
  int64_t smallest = -1;
  OK(cublasSdot(handle, 4, x.data(), 1, y.data(), 1, found.data()));
  OK(cublasSnrm2(handle, 4, x.data(), 1, &found[1]));
  OK(cublasSasum(handle, 4, x.data(), 1, &found[2]));
  OK(cublasIsamax(handle, 4, x.data(), 1, &largest));
  OK(cublasIsamin_64(handle, 3, x.data() + 1, 1, &smallest));
  EXPECT_EQ(found, (Floats{70, 5, 9}));
  EXPECT_EQ(largest, 2);
  EXPECT_EQ(smallest, 2);
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  OK(cublasSasum(handle, 4, x.data(), 1, y.data()));
  OK(cublasSscal(handle, 1, y.data(), x.data(), 1));
  EXPECT_EQ(x.read()[0], 9);
}

TEST_F(Cublas, ConjugatesComplexNumbers) {
  const OnDevice<Complex> a{{1, 2}, {3, -1}};
  const OnDevice<Complex> c{{1, 1}};
  const cuDoubleComplex i{0, 1};
  cuDoubleComplex dot{};
  const auto* in = a.data<cuDoubleComplex>();
  OK(cublasZdotu(handle, 2, in, 1, in, 1, &dot));
  EXPECT_EQ(Complex(dot.x, dot.y), Complex(5, -2));
  OK(cublasZdotc(handle, 2, in, 1, in, -1, &dot));
  EXPECT_EQ(Complex(dot.x, dot.y), Complex(2, 0));
  OK(cublasZgemm(handle, CUBLAS_OP_C, CUBLAS_OP_N, 1, 1, 2, &i, in, 2, in, 2, &i, c.data<cuDoubleComplex>(), 1));
  EXPECT_EQ(c.read()[0], Complex(-1, 16));
}

TEST_F(Cublas, MultipliesBatchesByStepsAndByPointers) {
  const OnDevice<float> c{0, 0};
  OK(cublasSgemmStridedBatched(handle, CUBLAS_OP_T, CUBLAS_OP_N, 1, 1, 2, &one, x.data(), 2, 2, y.data(), 2, 0, &zero,
                               c.data(), 1, 1, 2));
  EXPECT_EQ(c.read(), (Floats{-70, 60}));
  const OnDevice<float*> pointers{x.data(), y.data() + 2, c.data()};
  OK(cublasSgemvBatched(handle, CUBLAS_OP_N, 2, 2, &one, pointers.data(), 2, pointers.data() + 1, 1, &two,
                        pointers.data() + 2, 1, 1));
  EXPECT_EQ(c.read(), (Floats{-30, 80}));
  OK(cublasSgeam(handle, CUBLAS_OP_T, CUBLAS_OP_N, 2, 2, &two, x.data(), 2, &one, y.data(), 2, y.data(), 2));
  EXPECT_EQ(y.read(), (Floats{12, 24, 22, 44}));
}

TEST_F(Cublas, MixesTypes) {
  const OnDevice<int8_t> bytes{100, -100, 3, 4};
  const OnDevice<int32_t> sum{1};
  const int32_t unit = 1;
  OK(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, 1, 1, 4, &unit, bytes.data(), CUDA_R_8I, 4, bytes.data(), CUDA_R_8I,
                  4, &unit, sum.data(), CUDA_R_32I, 1, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT));
  EXPECT_EQ(sum.read()[0], 20026);
  const OnDevice<uint16_t> two_and_three{0x4000, 0x4040};
  OK(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, 1, 1, 2, &one, two_and_three.data(), CUDA_R_16BF, 2,
                  two_and_three.data(), CUDA_R_16BF, 2, &zero, y.data(), CUDA_R_32F, 1, CUBLAS_COMPUTE_32F,
                  CUBLAS_GEMM_DEFAULT));
  EXPECT_EQ(y.read()[0], 13);
}

TEST_F(Cublas, TurnsAwayFactorsOfTwoTypesAndAnUnknownMode) {
  EXPECT_EQ(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, x.data(), CUDA_R_32F, 1, x.data(), CUDA_R_16F,
                         1, &zero, y.data(), CUDA_R_64F, 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
            CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(cublasSetPointerMode(handle, std::bit_cast<cublasPointerMode_t>(7)), CUBLAS_STATUS_INVALID_VALUE);
}

TEST_F(Cublas, TurnsAwayALeadingDimensionThatIsTooShort) {
  EXPECT_EQ(cublasSgemv(handle, CUBLAS_OP_N, 2, 2, &one, x.data(), 1, x.data(), 1, &zero, y.data(), 1),
            CUBLAS_STATUS_INVALID_VALUE);
}

}  // namespace
