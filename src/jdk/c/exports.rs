//! The `JVM_*` functions that the JDK's libraries import. With them the executable stands in for `libjvm.so`.

use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;

use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;

use super::libraries;
use crate::jdk::env::Env;
use crate::jdk::host::c_library::CLibrary;
use crate::jdk::host::installation::jdk;
use crate::jdk::jni;
use crate::jdk::services::system::PROCESSORS;
use crate::platform::clock::Clock;
use crate::platform::foreign::Returned;
use crate::runtime::Fault;

/// Exports each function under its name with `JVM_` in front.
macro_rules! export {
    ($($(#[$doc:meta])* fn $name:ident($($parameter:tt: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        const _: () = {
            $(#[$doc])*
            #[unsafe(export_name = concat!("JVM_", stringify!($name)))]
            unsafe extern "C" fn function($($parameter: $type),*) $(-> $result)? $body
        };
    )*};
}

export! {
    fn LoadLibrary(path: *const c_char, throws: bool) -> usize {
        // SAFETY: the caller passes a C string.
        let path = OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes());
        libraries::open(&jdk().home, path.as_ref()).map(|library| library.0).unwrap_or_else(|error| {
            throws.then(|| Env::call_in(&mut |thread| Err(thread.throw(Fault::UnsatisfiedLink, &error))));
            0
        })
    }

    fn FindLibraryEntry(library: CLibrary, name: *const c_char) -> usize {
        // SAFETY: the caller passes a C string.
        library.symbol(unsafe { CStr::from_ptr(name) })
    }

    fn UnloadLibrary(library: CLibrary) {
        // SAFETY: the JDK asks for this once the loader or the arena that loaded the library is gone.
        unsafe { library.close() }
    }

    fn IsSupportedJNIVersion(version: i32) -> bool { jni::is_supported_version(version) }
    fn IsStaticallyLinked() -> bool { false }
    fn IsUseContainerSupport() -> bool { jdk().launch.allowance.heeds_control_group }
    /// With this, the library decides by the control group's limits.
    fn IsContainerized() -> bool { false }
    fn ActiveProcessorCount() -> i32 { *PROCESSORS }
    fn NanoTime() -> i64 { Clock::MONOTONIC.nanos() }
    fn NativePath(path: *mut c_char) -> *mut c_char { path }
    /// RMI collects now and then if the heap has not been looked at for long. This tells it not to.
    fn MaxObjectInspectionAge() -> i64 { 0 }

    fn RawMonitorCreate() -> Box<RawMutex> { Box::new(RawMutex::INIT) }
    fn RawMonitorDestroy(_: Box<RawMutex>) {}
    fn RawMonitorEnter(lock: &RawMutex) -> i32 {
        lock.lock();
        0
    }
    fn RawMonitorExit(lock: &RawMutex) {
        // SAFETY: the caller has entered it.
        unsafe { lock.unlock() }
    }

    /// The management libraries ask this table for its version when they load. `management` does their other work.
    fn GetManagement() -> &'static [extern "C" fn() -> Returned; 64] { &MANAGEMENT }
}

static MANAGEMENT: [extern "C" fn() -> Returned; 64] = {
    extern "C" fn version() -> Returned {
        Returned::new(0x2004_0000)
    }
    extern "C" fn other() -> Returned {
        refuse("this management operation")
    }
    let mut table = [other as extern "C" fn() -> Returned; 64];
    table[2] = version;
    table
};

fn refuse(what: &str) -> Returned {
    Env::call_in(&mut |thread| {
        let message = format!("{what} is not supported by byval, with the JDK in {}", jdk().home.display());
        Err(thread.throw(Fault::UnsupportedOperation, message))
    })
}

macro_rules! export_refusals {
    ($($name:ident)*) => { export!($(fn $name() -> Returned { refuse(concat!("JVM_", stringify!($name))) })*); };
}

// The libraries bind every import when they load. Most of these serve native methods that are written in Rust here, and
// are never called; the rest serve features that byval lacks.
export_refusals! {
    AddModuleExports AddModuleExportsToAll AddModuleExportsToAllUnnamed AddReadsModule AreNestMates ArrayCopy
    AssertionStatusDirectives BeforeHalt CallStackWalk ConstantPoolGetClassAt ConstantPoolGetClassAtIfLoaded
    ConstantPoolGetClassRefIndexAt ConstantPoolGetDoubleAt ConstantPoolGetFieldAt ConstantPoolGetFieldAtIfLoaded
    ConstantPoolGetFloatAt ConstantPoolGetIntAt ConstantPoolGetLongAt ConstantPoolGetMemberRefInfoAt
    ConstantPoolGetMethodAt ConstantPoolGetMethodAtIfLoaded ConstantPoolGetNameAndTypeRefIndexAt
    ConstantPoolGetNameAndTypeRefInfoAt ConstantPoolGetSize ConstantPoolGetStringAt ConstantPoolGetTagAt
    ConstantPoolGetUTF8At CreateThreadSnapshot CurrentCarrierThread CurrentThread CurrentTimeMillis
    DefineArchivedModules DefineClassWithSource DefineModule DesiredAssertionStatus DumpClassListToFile
    DumpDynamicArchive DumpThreads EnsureMaterializedForStackWalk_func ExpandStackFrameInfo FillInStackTrace
    FindClassFromBootLoader FindClassFromCaller FindLoadedClass FindPrimitiveClass FindScopedValueBindings FindSignal
    FreeMemory GC GetAllThreads GetAndClearReferencePendingList GetArrayElement GetArrayLength GetCDSConfigStatus
    GetCallerClass GetClassAccessFlags GetClassAnnotations GetClassConstantPool GetClassDeclaredConstructors
    GetClassDeclaredFields GetClassDeclaredMethods GetClassFileVersion GetClassInterfaces GetClassSignature
    GetClassTypeAnnotations GetDeclaredClasses GetDeclaringClass GetEnclosingMethodInfo GetExtendedNPEMessage
    GetFieldTypeAnnotations GetMethodParameters GetMethodTypeAnnotations GetNanoTimeAdjustment GetNestHost
    GetNestMembers GetNextThreadIdOffset GetPermittedSubclasses GetPrimitiveArrayElement GetProperties
    GetRandomSeedForDumping GetRecordComponents GetSimpleBinaryName GetStackTrace GetSystemPackage GetSystemPackages
    GetTemporaryDirectory GetVmArguments Halt HasReferencePendingList HoldsLock IHashCode InitAgentProperties
    InitClassName InitStackTraceElement InitStackTraceElementArray InitializeFromArchive InternString Interrupt
    InvokeMethod IsContinuationsSupported IsFinalizationEnabled IsForeignLinkerSupported IsHiddenClass IsPreviewEnabled
    IsRecord LatestUserDefinedLoader LoadZipLibrary LogLambdaFormInvoker LookupDefineClass
    LookupLambdaProxyClassFromArchive MaxMemory MoreStackWalk NeedsClassInitBarrierForCDS NewArray
    NewInstanceFromConstructor NewMultiArray PhantomReferenceRefersTo RaiseSignal ReferenceClear ReferenceRefersTo
    RegisterContinuationMethods RegisterLambdaProxyClassForArchiving RegisterSignal ReportFinalizationComplete
    ScopedValueCache SetArrayElement SetBootLoaderUnnamedModule SetCurrentThread SetNativeThreadName
    SetPrimitiveArrayElement SetScopedValueCache SetStackWalkContinuation SetThreadPriority SleepNanos StartThread
    TakeVirtualThreadListToUnblock TotalMemory VirtualThreadDisableSuspend VirtualThreadEnd VirtualThreadMount
    VirtualThreadPinnedEvent VirtualThreadStart VirtualThreadUnmount WaitForReferencePendingList Yield
}
