//! The fields of Chakra's `et_def.proto` that ccopt reads and writes, under the schema's numbers.
//!
//! A trace is a `GlobalMetadata` and then its nodes, each after its length.

use prost::{Message, Oneof};

/// `NodeType`
pub(super) const METADATA: i32 = 1;
pub(super) const COMPUTE: i32 = 4;
pub(super) const SEND: i32 = 5;
pub(super) const RECEIVE: i32 = 6;
pub(super) const COLLECTIVE: i32 = 7;

#[derive(Clone, PartialEq, Message)]
pub(super) struct GlobalMetadata {
    #[prost(string, tag = "1")]
    pub version: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Node {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(int32, tag = "3")]
    pub kind: i32,
    #[prost(uint64, repeated, tag = "4")]
    pub ctrl_deps: Vec<u64>,
    #[prost(uint64, repeated, tag = "5")]
    pub data_deps: Vec<u64>,
    #[prost(uint64, tag = "7")]
    pub duration_micros: u64,
    #[prost(message, repeated, tag = "10")]
    pub attr: Vec<Attribute>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(oneof = "Value", tags = "7, 9, 11, 13, 27, 28, 29")]
    pub value: Option<Value>,
}

#[derive(Clone, PartialEq, Oneof)]
pub(super) enum Value {
    #[prost(int32, tag = "7")]
    Int32(i32),
    #[prost(int64, tag = "9")]
    Int64(i64),
    #[prost(uint32, tag = "11")]
    Uint32(u32),
    #[prost(uint64, tag = "13")]
    Uint64(u64),
    #[prost(bool, tag = "27")]
    Bool(bool),
    #[prost(message, tag = "28")]
    Bools(Bools),
    #[prost(string, tag = "29")]
    Text(String),
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Bools {
    #[prost(bool, repeated, tag = "1")]
    pub values: Vec<bool>,
}

impl Node {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.attr
            .iter()
            .find(|own| own.name == name)?
            .value
            .as_ref()
    }

    /// Tools differ in the type that they give a number. `None` if it is missing or negative.
    pub fn number(&self, name: &str) -> Option<u64> {
        match *self.get(name)? {
            Value::Int32(own) => own.try_into().ok(),
            Value::Int64(own) => own.try_into().ok(),
            Value::Uint32(own) => Some(own.into()),
            Value::Uint64(own) => Some(own),
            Value::Bool(own) => Some(own.into()),
            _ => None,
        }
    }
}
