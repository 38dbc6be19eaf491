//! Looks into the types of `std` that hold a value, whether or not that value has `Debug`.
//!
//! Each reads as its `Debug` would. None follows a raw pointer or waits for a lock.

use std::borrow::Cow;
use std::cell::{Ref, RefCell, RefMut};
use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::ControlFlow;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError};
use std::task::Poll;

use super::{Fields, Out, Show};

/// We show it ourselves, even where it has `Debug`.
pub trait Container {
    fn contents(&self, out: &mut Out<'_>) -> fmt::Result;
}

macro_rules! pointers {
    ($($pointer:ty $(where $bound:ident)?),*) => {$(
        impl<T: ?Sized $(+ $bound)?> Container for $pointer {
            fn contents(&self, out: &mut Out<'_>) -> fmt::Result {
                T::show(self, out)
            }
        }
    )*};
}

pointers! {
    &T, &mut T, Box<T>, Rc<T>, Arc<T>, Cow<'_, T> where ToOwned, Pin<&T>, Pin<&mut T>, Pin<Box<T>>,
    Ref<'_, T>, RefMut<'_, T>, MutexGuard<'_, T>, RwLockReadGuard<'_, T>, RwLockWriteGuard<'_, T>
}

macro_rules! enums {
    ($($name:ident<$($parameter:ident),*> { $($variant:ident $(($value:ident))?),* })*) => {$(
        impl<$($parameter),*> Container for $name<$($parameter),*> {
            fn contents(&self, out: &mut Out<'_>) -> fmt::Result {
                match self {
                    $(Self::$variant $(($value))? => out.tuple(stringify!($variant), &[$($value)?]),)*
                }
            }
        }
    )*};
}

enums! {
    Option<T> { None, Some(value) }
    Result<T, E> { Ok(value), Err(error) }
    Poll<T> { Pending, Ready(value) }
    ControlFlow<B, C> { Break(value), Continue(value) }
}

macro_rules! tuples {
    ($last:ident) => {};
    ($first:ident $($rest:ident)+) => {
        impl<$first, $($rest),+> Container for ($first, $($rest),+) {
            #[allow(non_snake_case)]
            fn contents(&self, out: &mut Out<'_>) -> fmt::Result {
                let ($first, $($rest),+) = self;
                out.tuple("", &[$first, $($rest),+])
            }
        }

        tuples!($($rest)+);
    };
}

tuples!(A B C D E F G H I J K L);

/// Its value may have been dropped or moved out.
impl<T: ?Sized> Container for ManuallyDrop<T> {
    fn contents(&self, out: &mut Out<'_>) -> fmt::Result {
        out.tuple("ManuallyDrop", &[&Word("..")])
    }
}

impl<T: ?Sized> Fields for RefCell<T> {
    fn __debug_probe_fields(&self, out: &mut Out<'_>) -> fmt::Result {
        match self.try_borrow() {
            Ok(value) => out.named("RefCell", &[("value", &value)]),
            Err(_) => out.named("RefCell", &[("value", &Word("<borrowed>"))]),
        }
    }
}

impl<T: ?Sized> Fields for Mutex<T> {
    fn __debug_probe_fields(&self, out: &mut Out<'_>) -> fmt::Result {
        lock("Mutex", self.try_lock(), out)
    }
}

impl<T: ?Sized> Fields for RwLock<T> {
    fn __debug_probe_fields(&self, out: &mut Out<'_>) -> fmt::Result {
        lock("RwLock", self.try_read(), out)
    }
}

fn lock<G>(name: &str, tried: Result<G, TryLockError<G>>, out: &mut Out<'_>) -> fmt::Result {
    let data: &dyn Show = match &tried {
        Ok(guard) => guard,
        Err(TryLockError::Poisoned(poisoned)) => poisoned.get_ref(),
        Err(TryLockError::WouldBlock) => &Word("<locked>"),
    };
    out.named(name, &[("data", data)])
}

/// Text that is shown without quotes.
struct Word(&'static str);

impl fmt::Debug for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}
