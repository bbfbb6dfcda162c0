//! The messages, server and client of `example.Timer`, as a `.proto` file would give them.

#[derive(Clone, Copy, PartialEq, prost::Message)]
pub struct Seconds {
    #[prost(uint32, tag = "1")]
    pub count: u32,
}

tonic::include_proto!("example.Timer");
