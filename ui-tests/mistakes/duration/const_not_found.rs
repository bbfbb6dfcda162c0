#[graceful::main(drain = DRAIN, grace = "30s")]
async fn main() {}
