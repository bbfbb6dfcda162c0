#[graceful::main(drain = "", grace = "30s")]
async fn main() {}
