//! Runs any ONNX graph in ONNX Runtime, on the CPU or on CUDA.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{CStr, CString};
use std::ptr::{self, NonNull};
use std::sync::OnceLock;

use ort::AsPointer;
use ort::environment::Environment;
use ort::ep::CUDA;
use ort::ep::cuda::ConvAlgorithmSearch;
use ort::memory::{AllocationDevice, AllocatorType, MemoryInfo, MemoryType};
use ort::session::builder::{AutoDevicePolicy, SessionBuilder};
use ort::value::DynValue;

use super::tensor::{Port, Tensor};
use super::{Backend, Session};

/// An arena doubles as it grows, up to steps of this size.
const LARGEST_ARENA_STEP: usize = 128 << 20;

#[derive(Clone)]
pub(crate) struct OnnxRuntime {
    environment: Environment,
    pub is_on_cuda: bool,
    shares_arena: bool,
}

struct Graph {
    session: ort::session::Session,
    inputs: Vec<Port>,
    outputs: Vec<Port>,
}

impl OnnxRuntime {
    pub fn on_cpu() -> Result<Self, String> {
        // ort allows one environment in a process's life, so it is kept to the end.
        static STARTED: OnceLock<Result<Environment, String>> = OnceLock::new();
        let environment = STARTED.get_or_init(|| start().map_err(|error| error.to_string())).clone()?;
        Ok(Self { environment, is_on_cuda: false, shares_arena: true })
    }

    pub fn on_cuda(&self) -> Result<Self, String> {
        static SHARED: OnceLock<Result<(), String>> = OnceLock::new();
        let cuda = Self { is_on_cuda: true, ..self.clone() };
        // First, since its error says best what is missing.
        cuda.probe()?;
        let share = || share_one_arena(&self.environment, c"CUDAExecutionProvider", AllocationDevice::CUDA);
        SHARED.get_or_init(|| share().map_err(|error| error.to_string())).clone()?;
        cuda.probe().map(|()| cuda)
    }

    /// A few CUDA kernels, such as Einsum's, free memory that their queued work still uses. In a shared arena, another
    /// model could get it. The converted graphs have none of them.
    pub fn for_unknown_graphs(&self) -> Self {
        Self { shares_arena: !self.is_on_cuda, ..self.clone() }
    }

    /// The bytes that the arena has taken from the device. It gives none back.
    pub fn arena_size(&self) -> Option<u64> {
        let device = if self.is_on_cuda { AllocationDevice::CUDA } else { AllocationDevice::CPU };
        let session = self.builder().ok()?.commit_from_memory(&crate::convert::probe()).ok()?;
        let arena = ort::memory::Allocator::new(&session, arena_of(device).ok()?).ok()?;
        let (api, mut figures) = (ort::api(), ptr::null_mut());
        // SAFETY: the arena outlives the call. The text is read before the figures that own it are released.
        unsafe {
            ort::Error::result_from_status((api.AllocatorGetStats)(arena.ptr(), &mut figures)).ok()?;
            let text = NonNull::new((api.GetKeyValue)(figures, c"TotalAllocated".as_ptr()).cast_mut());
            let bytes = text.and_then(|text| CStr::from_ptr(text.as_ptr()).to_str().ok()?.parse().ok());
            (api.ReleaseKeyValuePairs)(figures);
            bytes
        }
    }

    fn builder(&self) -> ort::Result<SessionBuilder> {
        // A run stays on its caller's thread: there is no pool to spin, and no split of the work
        // that could change a sum. A memory pattern would take each shape's memory a second time.
        let builder =
            SessionBuilder::new(&self.environment)?.with_intra_threads(1)?.with_memory_pattern(false)?;
        let builder = if self.shares_arena { builder.with_env_allocators()? } else { builder };
        if !self.is_on_cuda {
            // Fused, each of YOLOX's activations would leave the blocked layout and come back. A product
            // of integers that is fused with its bias would run in floats.
            return Ok(builder
                .with_auto_device(AutoDevicePolicy::PreferCPU)?
                .with_disabled_optimizers("QuickGeluFusion;MatMulAddFusion")?);
        }
        // The default search times every algorithm for each new shape.
        let cuda = CUDA::default().with_conv_algorithm_search(ConvAlgorithmSearch::Heuristic);
        Ok(builder.with_execution_providers([cuda.with_tf32(false).build().error_on_failure()])?)
    }
}

impl Backend for OnnxRuntime {
    fn open(&self, graph: &[u8]) -> Result<Box<dyn Session>, String> {
        let session = self.builder().and_then(|mut builder| builder.commit_from_memory(graph));
        let session = session.map_err(|error| error.to_string())?;
        let [inputs, outputs] =
            [session.inputs(), session.outputs()].map(|all| all.iter().map(Port::of).collect());
        Ok(Box::new(Graph { session, inputs, outputs }))
    }
}

impl Session for Graph {
    fn inputs(&self) -> &[Port] {
        &self.inputs
    }

    fn outputs(&self) -> &[Port] {
        &self.outputs
    }

    fn run(&self, inputs: &[(&str, &Tensor)], outputs: &[&str]) -> Result<Vec<Tensor<'static>>, String> {
        self.run_shared(inputs, outputs).map_err(|error| error.to_string())
    }
}

impl Graph {
    /// ort's `run` needs a session for each thread, and so a copy of the weights for each core. It
    /// does so for the sake of accelerators; on the CPU, ONNX Runtime lets threads share a session.
    fn run_shared(&self, inputs: &[(&str, &Tensor)], outputs: &[&str]) -> ort::Result<Vec<Tensor<'static>>> {
        let names = inputs.iter().map(|(name, _)| name).chain(outputs).map(|&name| CString::new(name));
        let names = names.collect::<Result<Vec<_>, _>>().map_err(ort::Error::wrap)?;
        let name_pointers = Vec::from_iter(names.iter().map(|name| name.as_ptr()));
        let (input_names, output_names) = name_pointers.split_at(inputs.len());
        let lent = inputs.iter().map(|(_, tensor)| tensor.lend()).collect::<ort::Result<Vec<_>>>()?;
        let values = Vec::from_iter(lent.iter().map(|value| value.ptr()));
        let mut results = vec![ptr::null_mut(); outputs.len()];
        // SAFETY: every pointer outlives the call, and each count is that of its array. ONNX Runtime
        // fills the null outputs with values that are ours to release, which `DynValue` does.
        let results: Vec<DynValue> = unsafe {
            ort::Error::result_from_status((ort::api().Run)(
                self.session.ptr().cast_mut(),
                ptr::null(),
                input_names.as_ptr(),
                values.as_ptr(),
                values.len(),
                output_names.as_ptr(),
                output_names.len(),
                results.as_mut_ptr(),
            ))?;
            let own = |result| DynValue::from_ptr(result, Some(self.session.allocator()));
            results.into_iter().filter_map(NonNull::new).map(own).collect()
        };
        results.iter().map(Tensor::copy_of).collect()
    }
}

fn start() -> Result<Environment, Box<dyn std::error::Error>> {
    let library = std::env::var_os("ORT_DYLIB_PATH").filter(|path| !path.is_empty());
    let library = library.unwrap_or_else(|| format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}").into());
    let environment = ort::init_from(library)?.with_name("mekiki").with_telemetry(false).build()?;
    share_one_arena(&environment, c"CPUExecutionProvider", AllocationDevice::CPU)?;
    Ok(environment)
}

/// An arena never shrinks. With one for all models, memory follows the runs in flight instead of
/// the sum of every model's busiest moment.
fn share_one_arena(environment: &Environment, provider: &CStr, device: AllocationDevice) -> ort::Result<()> {
    let (api, memory, mut settings) = (ort::api(), arena_of(device)?, ptr::null_mut());
    // CUDA's provider reads the first two without looking whether they are set. Strategy 0 is to double.
    let keys = [c"max_mem", c"arena_extend_strategy", c"max_power_of_two_extend_bytes"].map(CStr::as_ptr);
    let values = [usize::MAX, 0, LARGEST_ARENA_STEP];
    // SAFETY: every pointer outlives its call, and each count is that of its arrays.
    unsafe {
        let made = (api.CreateArenaCfgV2)(keys.as_ptr(), values.as_ptr(), keys.len(), &mut settings);
        ort::Error::result_from_status(made)?;
        let (environment, provider) = (environment.ptr().cast_mut(), provider.as_ptr());
        let register = api.CreateAndRegisterAllocatorV2;
        let registered = register(environment, provider, memory.ptr(), settings, ptr::null(), ptr::null(), 0);
        (api.ReleaseArenaCfg)(settings);
        ort::Error::result_from_status(registered)
    }
}

fn arena_of(device: AllocationDevice) -> ort::Result<MemoryInfo<'static>> {
    MemoryInfo::new(device, 0, AllocatorType::Arena, MemoryType::Default)
}
