#[graceful::main(drain = "5s", manifest = "")]
async fn main() {}
