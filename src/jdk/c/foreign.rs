//! The VM's half of `java.lang.foreign`'s linker. The library takes each C signature apart into words and says where
//! each belongs, so all that is left is to put them there and call, or to take them from there and call back.

use std::ffi::c_void;
use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::arguments;
use crate::heap::{Handle, Ref, Root};
use crate::jdk::env::{Env, fatal};
use crate::jdk::jni;
use crate::jdk::natives::{Unused, constant, names, native};
use crate::jdk::stacks::traces;
use crate::layout::{Kind, Scalar};
use crate::platform::executable;
use crate::platform::foreign::{self, Arguments, Returned, VaList, variadic_function};
use crate::runtime::{
    Callee, Fault, FromSlot, JavaValue, KnownField, Method, Native, RecordField, Result, Slots, Thread,
};

const STORAGE: &str = "jdk/internal/foreign/abi/VMStorage";
const CALL_REGISTERS: &str = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";
static STORAGE_TYPE: KnownField = KnownField::new(STORAGE, "type");
static STORAGE_INDEX: KnownField = KnownField::new(STORAGE, "indexOrOffset");
static ARGUMENT_REGISTERS: KnownField = KnownField::new(CALL_REGISTERS, "argRegs");
static RESULT_REGISTERS: KnownField = KnownField::new(CALL_REGISTERS, "retRegs");
// SAFETY: the library stores there what `makeDowncallStub` returns, and nothing else.
static DOWNCALL: RecordField<Shape> =
    unsafe { RecordField::new("jdk/internal/foreign/abi/NativeEntryPoint", "downcallStubAddress") };

/// Where one word goes. Registers and the stack are filled in order, so the bank is enough.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Integer,
    Float,
    Stack,
    Function,
    /// The address at which results that take two registers are exchanged.
    ResultBuffer,
    /// The address at which `errno` is saved.
    ErrnoBuffer,
    /// An offset into the array that the previous word refers to.
    Offset,
    /// How many float registers a variadic call uses. Every call passes a bound for that anyway.
    FloatCount,
}

struct Shape {
    arguments: Vec<Place>,
    results: Vec<Place>,
}

struct Upcall {
    shape: Shape,
    /// Null once its arena is closed.
    handle: Root,
}

/// By the address of their code.
static UPCALLS: LazyLock<Mutex<FxHashMap<u64, &'static Upcall>>> = LazyLock::new(Mutex::default);

/// The natives that make and run downcalls and upcalls.
pub fn natives(method: &'static Method) -> Option<Native> {
    let (class, name) = names(method);
    Some(match (class.strip_prefix("jdk/internal/foreign/abi/").unwrap_or(class), name) {
        ("jdk/internal/vm/ForeignLinkerSupport", _) | ("NativeEntryPoint", "freeDowncallStub0") => constant(true),
        ("NativeEntryPoint", "makeDowncallStub") => {
            native!(|_, _: Unused, _: Unused, arguments: Handle, results: Handle| {
                Ok(Box::into_raw(Box::new(Shape::new(*arguments, *results))) as u64)
            })
        }
        ("java/lang/invoke/MethodHandle", "linkToNative") => {
            let result = method.parsed_descriptor().result.map_or(Kind::Long, |result| Scalar::from(result).kind());
            // SAFETY: the library ends the arguments with a `NativeEntryPoint`, and C functions return only numbers.
            unsafe {
                Native::of_method(method, move |thread, slots| call_down(thread, slots).map(|bits| result.slot(bits)))
            }
        }
        ("UpcallLinker", "makeUpcallStub") => native!(|_, handle: Handle, _: Unused, registers: Handle| {
            let shape = Shape::new(ARGUMENT_REGISTERS.get(registers), RESULT_REGISTERS.get(registers));
            let upcall: &Upcall = Box::leak(Box::new(Upcall { shape, handle: Root::new(Some(*handle)) }));
            let code = foreign::thunk(upcall_entry as *const () as usize, std::ptr::from_ref(upcall) as usize);
            let address = executable::install(&code).map_or(0, |code| code.as_ptr() as u64);
            UPCALLS.lock().insert(address, upcall);
            Ok(address)
        }),
        ("UpcallStubs", "freeUpcallStub0") => {
            native!(|_, address: u64| Ok(UPCALLS
                .lock()
                .remove(&address)
                .map(|upcall| upcall.handle.set(None))
                .is_some()))
        }
        _ => return None,
    })
}

impl Shape {
    /// From two arrays of `VMStorage`.
    fn new(arguments: Ref, results: Ref) -> Shape {
        let place =
            |storage: Ref, is_argument| match (STORAGE_TYPE.get::<i8>(storage), STORAGE_INDEX.get::<i32>(storage)) {
                (0, 0) if is_argument => Place::FloatCount,
                (0, _) => Place::Integer,
                (1 | 2, _) => Place::Float,
                (3, _) => Place::Stack,
                (_, 0) => Place::Function,
                (_, 1) => Place::ResultBuffer,
                _ => Place::ErrnoBuffer,
            };
        let places = |array: Ref, is_argument| {
            let storages = (0..array.length()).map(|index| array.get_ref(array.element_offset(index)));
            storages.map(|storage| storage.map_or(Place::Offset, |storage| place(storage, is_argument))).collect()
        };
        Shape { arguments: places(arguments, true), results: places(results, false) }
    }

    /// For each result: its offset in the result buffer, whether it is floating, and its position in its bank.
    fn result_words(&self) -> impl Iterator<Item = (usize, bool, usize)> {
        let first_size = if self.results.first() == Some(&Place::Float) { 16 } else { 8 };
        self.results.iter().enumerate().map(move |(index, &place)| {
            (index * first_size, place == Place::Float, usize::from(index == 1 && place == self.results[0]))
        })
    }
}

/// The last slot is the `NativeEntryPoint`. The frame keeps the arrays among the others in place.
///
/// # Safety
/// The slots must be those of a frame of `linkToNative`.
unsafe fn call_down(thread: &'static Thread, slots: &Slots) -> Result<u64> {
    // SAFETY: the caller's promise.
    let shape = slots.last().and_then(|last| DOWNCALL.get(unsafe { Option::<Ref>::from_slot(last.get()) }?));
    let shape = shape.ok_or_else(|| thread.throw(Fault::Internal, "a downcall was not linked"))?;
    let mut arguments = Arguments::default();
    let (mut function, mut buffer, mut errno) = (0, 0, 0);
    for (index, &place) in shape.arguments.iter().enumerate() {
        let offset = (shape.arguments.get(index + 1) == Some(&Place::Offset)).then(|| slots[index + 1].get());
        let word = slots[index].get().wrapping_add(offset.unwrap_or(0));
        match place {
            Place::Integer | Place::Float => arguments.push(word, place == Place::Float),
            Place::Stack => arguments.push_on_stack(word),
            Place::Function => function = word,
            Place::ResultBuffer => buffer = word as usize,
            Place::ErrnoBuffer => errno = word,
            Place::Offset | Place::FloatCount => {}
        }
    }
    // SAFETY: whoever links a downcall vouches for the function and its signature; the library for the two buffers.
    let call = |_| unsafe {
        let returned = arguments.call_for_two(function as *const c_void);
        if errno != 0 {
            (errno as *mut i32).write_unaligned(std::io::Error::last_os_error().raw_os_error().unwrap_or(0));
        }
        for (offset, is_floating, position) in shape.result_words().filter(|_| buffer != 0) {
            ((buffer + offset) as *mut u64).write_unaligned(returned[position].bits(is_floating));
        }
        returned[0].bits(shape.results.first() == Some(&Place::Float))
    };
    Ok(Env::call_out(thread, call))
}

variadic_function!(fn upcall_entry => call_up);

/// A thread that C has started joins the VM at its first call, and stays the same `Thread` until it ends.
unsafe extern "C" fn call_up(all: &mut VaList, upcall: &'static Upcall) -> Returned {
    if Thread::current().is_none() && !jni::attach_for_life() {
        fatal("a thread could not join the VM for an upcall");
    }
    let mut buffer = [0_u64; 4];
    let direct = Env::with_heap(|thread| {
        // SAFETY: whoever made the upcall stub vouches that C calls it with its signature.
        let outcome = unsafe { call_handle(thread, upcall, all, &mut buffer) };
        outcome.unwrap_or_else(|thrown| fatal(&traces::describe(*thread.catch(thrown))))
    });
    if upcall.shape.results.len() < 2 {
        return direct;
    }
    let mut returned = [Returned::new(0); 2];
    for (offset, is_floating, position) in upcall.shape.result_words() {
        returned[position].set(buffer[offset / size_of::<u64>()], is_floating);
    }
    all.return_second(returned[1]);
    returned[0]
}

/// # Safety
/// `all` holds the words that the upcall's shape lists.
unsafe fn call_handle(
    thread: &'static Thread,
    upcall: &Upcall,
    all: &mut VaList,
    buffer: &mut [u64; 4],
) -> Result<u64> {
    let closed = || thread.throw(Fault::Internal, "an upcall stub was called after its arena was closed");
    let handle = upcall.handle.get().ok_or_else(closed)?;
    let method = Callee::of_handle(handle).ok_or_else(closed)?;
    let mut arguments = arguments![thread.hold(handle)];
    for (&place, &parameter) in upcall.shape.arguments.iter().zip(&method.parsed_descriptor().parameters[1..]) {
        // SAFETY: the caller's promise.
        let word = unsafe {
            match place {
                Place::ResultBuffer => buffer.as_mut_ptr() as u64,
                Place::Stack => all.take_from_stack(),
                _ => all.take(place == Place::Float),
            }
        };
        let scalar = Scalar::from(parameter);
        arguments.push(JavaValue::primitive(scalar.kind(), scalar.narrow(word)));
    }
    Ok(thread.call(method, arguments)?.slot())
}
