//! The standard collections. We walk them ourselves, since their own `Debug` visits every item even
//! after an error.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use super::Show;

/// Has a length, whatever its items are.
pub trait Collection {
    /// The number of items.
    fn length(&self) -> usize;
}

/// Takes an item, with its key if it has one, and fails when it has seen enough.
pub type Item<'a> = dyn FnMut(Option<&dyn Show>, &dyn Show) -> fmt::Result + 'a;

/// Has items that can be shown.
pub trait Preview {
    /// The brackets that `Debug` would use.
    fn brackets(&self) -> [&'static str; 2];
    /// Hands over items until one is refused.
    fn items(&self, item: &mut Item<'_>) -> fmt::Result;
}

/// A row has the type parameters that are shown, the other parameters, the type, its brackets,
/// and how to get the key and the value from an item.
macro_rules! collections {
    ($(
        [$($shown:ident),*] [$($other:tt)*] $type:ty, $brackets:expr,
        |$each:pat_param| $key:expr, $value:expr;
    )*) => {$(
        impl<$($shown,)* $($other)*> Collection for $type {
            fn length(&self) -> usize {
                self.len()
            }
        }

        impl<$($shown: Show,)* $($other)*> Preview for $type {
            fn brackets(&self) -> [&'static str; 2] {
                $brackets
            }

            fn items(&self, item: &mut Item<'_>) -> fmt::Result {
                for $each in self {
                    item($key, $value)?;
                }
                Ok(())
            }
        }
    )*};
}

collections! {
    [T] [] [T], ["[", "]"], |it| None, it;
    [T] [const N: usize] [T; N], ["[", "]"], |it| None, it;
    [T] [] Vec<T>, ["[", "]"], |it| None, it;
    [T] [] VecDeque<T>, ["[", "]"], |it| None, it;
    [T] [] LinkedList<T>, ["[", "]"], |it| None, it;
    [T] [] BinaryHeap<T>, ["[", "]"], |it| None, it;
    [T] [] BTreeSet<T>, ["{", "}"], |it| None, it;
    [T] [S] HashSet<T, S>, ["{", "}"], |it| None, it;
    [K, V] [] BTreeMap<K, V>, ["{", "}"], |(key, value)| Some(key), value;
    [K, V] [S] HashMap<K, V, S>, ["{", "}"], |(key, value)| Some(key), value;
}

macro_rules! pointers {
    ($($pointer:ty $(where $bound:ident)?),*) => {$(
        impl<T: ?Sized + Collection $(+ $bound)?> Collection for $pointer {
            fn length(&self) -> usize {
                T::length(self)
            }
        }

        impl<T: ?Sized + Preview $(+ $bound)?> Preview for $pointer {
            fn brackets(&self) -> [&'static str; 2] {
                T::brackets(self)
            }

            fn items(&self, item: &mut Item<'_>) -> fmt::Result {
                T::items(self, item)
            }
        }
    )*};
}

pointers!(&T, &mut T, Box<T>, Rc<T>, Arc<T>, Cow<'_, T> where ToOwned);
