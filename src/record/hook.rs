//! Installs the Python hook, which has the profiler of PyTorch or JAX record a few steps of a job.
//!
//! It lies in the recording's directory, since that is the one place which all ranks must share anyway.

use std::ffi::OsString;
use std::path::PathBuf;
use std::{fs, io};

use serde_json::json;

use super::progress::{HookProgress, WARM_UP_STEPS};
use super::{Environment, Folder, Recorder, Say, Settings};

macro_rules! sources {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("hook/", $name)))),*] };
}

const SOURCES: &[(&str, &str)] = &sources![
    "gemmx_hook/__init__.py",
    "gemmx_hook/framework.py",
    "gemmx_hook/plans.py",
    "gemmx_hook/pytorch/__init__.py",
    "gemmx_hook/pytorch/clock.py",
    "gemmx_hook/pytorch/compiler.py",
    "gemmx_hook/pytorch/gpus.py",
    "gemmx_hook/pytorch/graphs.py",
    "gemmx_hook/pytorch/optimizers.py",
    "gemmx_hook/pytorch/sampling.py",
    "gemmx_hook/pytorch/trace.py",
    "gemmx_hook/pytorch/watcher.py",
    "gemmx_hook/pytorch/work.py",
    "gemmx_hook/recorder.py",
    "gemmx_hook/status.py",
    "gemmx_hook/xla.py",
    "sitecustomize.py"
];

/// Its files are removed when it is dropped.
pub struct Hook {
    path: PathBuf,
    progress: HookProgress,
}

impl Hook {
    pub fn install(folder: &Folder, settings: Settings) -> io::Result<Self> {
        let path = folder.path.join(".hook");
        fs::create_dir(&path)?;
        let hook = Self { progress: HookProgress::new(&path, settings), path };
        fs::create_dir_all(hook.path.join("gemmx_hook/pytorch"))?;
        fs::create_dir(hook.path.join("status"))?;
        SOURCES.iter().try_for_each(|(name, text)| fs::write(hook.path.join(name), text))?;
        // A file of this name keeps Python from caching bytecode, which a full disk would leave torn.
        for package in ["", "gemmx_hook", "gemmx_hook/pytorch"] {
            fs::write(hook.path.join(package).join("__pycache__"), "")?;
        }
        let settings = json!({
            "steps": settings.steps(),
            "are_steps_given": settings.steps.is_some(),
            "warm_up_steps": WARM_UP_STEPS,
            "wait": settings.wait,
        });
        fs::write(hook.path.join("settings.json"), settings.to_string())?;
        Ok(hook)
    }
}

impl Recorder for Hook {
    fn environment(&self) -> Environment {
        let mut search_path = OsString::from(&self.path);
        // An empty entry would stand for the current directory.
        if let Some(others) = std::env::var_os("PYTHONPATH").filter(|it| !it.is_empty()) {
            search_path.extend([":".as_ref(), others.as_os_str()]);
        }
        vec![("PYTHONPATH", search_path)]
    }

    fn is_complete(&mut self, say: Say<'_>) -> bool {
        self.progress.read(say);
        self.progress.is_complete()
    }

    fn close(&mut self, say: Say<'_>) -> bool {
        self.progress.read_last(say);
        // Without this folder the processes record no more. The hook itself stays, for those that start later.
        _ = fs::remove_dir_all(self.path.join("status"));
        self.progress.traces() > 0
    }
}

impl Drop for Hook {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.path);
    }
}
