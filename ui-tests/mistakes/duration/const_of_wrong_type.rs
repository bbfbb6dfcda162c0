const DRAIN: u64 = 25;

#[graceful::main(drain = DRAIN, grace = "30s")]
async fn main() {}
