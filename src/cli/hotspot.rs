//! HotSpot's `-XX:` flags. Those that change what a program does, or how much it may use, mean the same here.

use std::num::NonZero;
use std::ops::RangeInclusive;

use super::usage::Error;
use crate::jdk::Launch;

const STACK_BYTES: RangeInclusive<usize> = 64 << 10..=1 << 30;

/// Applies an option that begins with `-XX:`, and tells whether it has a meaning here.
pub fn apply(option: &str, launch: &mut Launch) -> Result<bool, Error> {
    let flag = option.trim_start_matches("-XX:");
    let (name, text) = flag.split_once('=').unwrap_or((flag, ""));
    let bare_name = name.strip_prefix(['+', '-']).unwrap_or(name);
    let Some(switch) = switch(bare_name, launch) else {
        return set_value(name, Value { option, text }, launch);
    };
    if bare_name == name || name != flag {
        return Err(Value { option, text }.lacks("+ or - before its name, and no value"));
    }
    *switch = name.starts_with('+');
    Ok(true)
}

fn switch<'a>(name: &str, launch: &'a mut Launch) -> Option<&'a mut bool> {
    let flags = &mut launch.flags;
    Some(match name {
        "ExitOnOutOfMemoryError" => &mut flags.out_of_memory.exits,
        "CrashOnOutOfMemoryError" => &mut flags.out_of_memory.crashes,
        "DisableExplicitGC" => &mut flags.ignores_explicit_collections,
        "MaxFDLimit" => &mut flags.raises_file_limit,
        "ReduceSignalUsage" => &mut flags.leaves_signals_alone,
        "ShowCodeDetailsInExceptionMessages" => &mut flags.explains_nulls,
        "StackTraceInThrowable" => &mut flags.records_traces,
        "UseContainerSupport" => &mut launch.allowance.heeds_control_group,
        _ => return None,
    })
}

fn set_value(name: &str, value: Value<'_>, launch: &mut Launch) -> Result<bool, Error> {
    let Launch { vm, flags, allowance, properties, .. } = launch;
    let sizing = &mut vm.heap.sizing;
    match name {
        "MaxHeapSize" => vm.heap.max_bytes = Some(value.size()?),
        "InitialHeapSize" => vm.heap.initial_bytes = Some(value.size()?).filter(|&bytes| bytes > 0),
        "MinHeapSize" => sizing.min_bytes = value.size()?,
        "ErgoHeapSizeLimit" => sizing.ceiling_bytes = Some(value.size()?).filter(|&bytes| bytes > 0),
        "MaxRAM" => sizing.memory_bytes = Some(value.size()?),
        "MaxRAMPercentage" => sizing.max_percentage = value.percentage()?,
        "MinRAMPercentage" => sizing.small_machine_percentage = value.percentage()?,
        "InitialRAMPercentage" => sizing.initial_percentage = value.percentage()?,
        "ThreadStackSize" => vm.stack_bytes = value.stack_bytes(1024)?,
        "ActiveProcessorCount" => allowance.processors = value.positive()?,
        "MaxJavaStackTraceDepth" => flags.max_trace_depth = value.positive()?.map_or(usize::MAX, NonZero::get),
        "OnOutOfMemoryError" if value.text.is_empty() => flags.out_of_memory.commands.clear(),
        "OnOutOfMemoryError" => flags.out_of_memory.commands.extend(value.text.split([';', '\n']).map(String::from)),
        "MaxDirectMemorySize" => _ = properties.insert("sun.nio.MaxDirectMemorySize".into(), value.size()?.to_string()),
        "AutoBoxCacheMax" => {
            properties.insert("java.lang.Integer.IntegerCache.high".into(), value.size()?.to_string());
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// The value of an option, with the whole option for messages.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub option: &'a str,
    pub text: &'a str,
}

impl Value<'_> {
    /// A decimal or hexadecimal number, which `k`, `m`, `g` or `t` multiplies.
    pub fn size(self) -> Result<usize, Error> {
        let text = self.text.to_ascii_lowercase();
        let unit = text.chars().last().and_then(|last| "kmgt".find(last));
        let (digits, scale) = unit.map_or((&*text, 1), |unit| (&text[..text.len() - 1], 1024 << (10 * unit)));
        let number = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| usize::from_str_radix(hex, 16));
        let bytes = number.ok().and_then(|number| number.checked_mul(scale));
        bytes.ok_or_else(|| self.lacks("a size, such as 512m or 2g"))
    }

    /// The size of a stack, given in `unit`s. Zero asks for the default.
    pub fn stack_bytes(self, unit: usize) -> Result<Option<usize>, Error> {
        match self.size()?.saturating_mul(unit) {
            0 => Ok(None),
            bytes if STACK_BYTES.contains(&bytes) => Ok(Some(bytes)),
            _ => Err(Error::BadStack(self.option.to_owned())),
        }
    }

    fn percentage(self) -> Result<f64, Error> {
        let percentage = self.text.parse().ok().filter(|number| (0.0..=100.0).contains(number));
        percentage.ok_or_else(|| self.lacks("a number from 0 to 100"))
    }

    /// An `int`, of which zero and below stand for none.
    fn positive(self) -> Result<Option<NonZero<usize>>, Error> {
        let number: i32 = self.text.parse().map_err(|_| self.lacks("a whole number"))?;
        Ok(usize::try_from(number).ok().and_then(NonZero::new))
    }

    fn lacks(self, needed: &'static str) -> Error {
        Error::BadValue { option: self.option.to_owned(), needed }
    }
}
