//! Goes through the planes of a profile: its programs, its GPUs and its host.

use foldhash::{HashMap, HashSet};
use prost::bytes::Bytes;
use prost::{DecodeError, Message};

use super::kernels::TimelineBuilder;
use super::messages::{HloProto, Space, Stat};
use super::plane::Plane;
use super::program::{Program, ProgramReader};
use crate::gemm::{DeviceProperties, Devices};
use crate::parse::InputContext;
use crate::text::excerpt;
use crate::timeline::{FinishedTrace, Names, Rank, StatedSteps};

/// Why a profile is not read. Without its end, none of its events has a name.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the JAX profile is longer than 2 GiB; record fewer steps")]
    Size,
    #[error("the JAX profile is cut short or corrupt in {0}: {1}")]
    Corrupt(String, DecodeError),
    #[error("the JAX profile has {0} twice, as if two were joined; give each as a file of its own")]
    Joined(String),
}

const GPU_PLANE: &[u8] = b"/device:GPU:";
/// The first NVIDIA architecture that has TF32.
const AMPERE: u64 = 8;

pub fn read(file: Bytes, names: &mut Names, input: &InputContext) -> Result<FinishedTrace, Fault> {
    let (size, mut seen) = (file.len(), HashSet::default());
    let in_file = |error| Fault::Corrupt(format!("its {size} bytes"), error);
    let mut planes = Vec::new();
    for bytes in Space::decode(file).map_err(in_file)?.planes {
        let plane = Plane::decode(bytes).map_err(in_file)?;
        if plane.name.starts_with(GPU_PLANE)
            || plane.name == "/host:metadata"
            || plane.name == "/host:CPU"
        {
            if !seen.insert(plane.name.clone()) {
                return Err(Fault::Joined(excerpt(&plane.name, 40)));
            }
            planes.push(plane);
        }
    }
    let (gpus, hosts): (Vec<_>, Vec<_>) =
        planes.iter().partition(|it| it.name.starts_with(GPU_PLANE));
    let in_plane = |plane: &Plane, error| Fault::Corrupt(excerpt(&plane.name, 40), error);

    let reader =
        ProgramReader { symbols: &input.symbols, has_tf32: gpus.iter().copied().any(has_tf32) };
    let mut programs = HashMap::default();
    for plane in &hosts {
        add_programs(plane, &reader, &mut programs).map_err(|error| in_plane(plane, error))?;
    }
    let (mut builder, mut devices) =
        (TimelineBuilder::new(&programs, names, size), Devices::default());
    for (gpu, plane) in (0..).zip(gpus) {
        if builder.add_gpu(plane, gpu).map_err(|error| in_plane(plane, error))? {
            devices.add(&device_name(plane));
        }
    }
    let is_on_cpu = !builder.timeline.has_gpu_work;
    for plane in hosts.into_iter().filter(|it| it.name == "/host:CPU") {
        builder.timeline.stated_steps = steps(plane).map_err(|error| in_plane(plane, error))?;
        if is_on_cpu {
            builder.add_cpu(plane).map_err(|error| in_plane(plane, error))?;
        }
    }
    let rank = input.options.needs_breakdown.then(|| Rank::File(input.name.clone()));
    let mut outcome = builder.timeline.finish(names, &Vec::new(), rank);
    (outcome.summary.count, outcome.summary.of_jax, outcome.summary.devices) = (1, 1, devices);
    Ok(outcome)
}

fn add_programs(
    plane: &Plane,
    reader: &ProgramReader<'_>,
    programs: &mut HashMap<u64, Program>,
) -> Result<(), DecodeError> {
    let (name, mut kinds) = (plane.stat_name("Hlo Proto"), Vec::from_iter(&plane.event_kinds));
    kinds.sort_by_key(|(id, _)| **id);
    for stat in kinds.into_iter().filter_map(|(_, kind)| name.among(&kind.stats)) {
        if let Some(module) = HloProto::decode(stat.bytes.clone())?.module {
            programs.insert(module.id, reader.read(&module)?);
        }
    }
    Ok(())
}

/// The steps that `gemmx run` states, or else the number of those that the job has annotated.
fn steps(host: &Plane) -> Result<StatedSteps, DecodeError> {
    let [step_number, count, time] = ["step_num", "steps", "step_ns"].map(|it| host.stat_name(it));
    let (mut stated, mut annotations) = (StatedSteps::default(), HashMap::default());
    host.for_each_event(|event| {
        if step_number.among(event.stats).is_some() {
            *annotations.entry((event.line, event.kind)).or_insert(0) += 1;
        } else if !event.stats.is_empty() && host.kind_name(event.kind) == b"gemmx" {
            stated = StatedSteps::new(count.number(event.stats), time.number(event.stats));
        }
    })?;
    stated.count = stated.count.or_else(|| annotations.into_values().max()?.try_into().ok());
    Ok(stated)
}

fn has_tf32(gpu: &Plane) -> bool {
    gpu.own_stat("device_vendor").is_some_and(|it| gpu.text(it).eq_ignore_ascii_case(b"nvidia"))
        && gpu.own_stat("compute_cap_major").and_then(Stat::number) >= Some(AMPERE)
}

/// A profile from AMD has no name, but only the properties.
fn device_name(gpu: &Plane) -> String {
    let number = |name| gpu.own_stat(name).and_then(Stat::number).unwrap_or(0);
    let text = |name| {
        gpu.own_stat(name).map(|it| Devices::printable_name(gpu.text(it))).unwrap_or_default()
    };
    let capability = ["compute_cap_major", "compute_cap_minor"].map(number);
    let properties = DeviceProperties::new(capability, number("core_count"), number("memory_size"));
    match properties.true_name(text("gpu_device_name")) {
        name if name.is_empty() => format!("{} GPU", text("device_vendor")).trim_start().into(),
        name => name,
    }
}
