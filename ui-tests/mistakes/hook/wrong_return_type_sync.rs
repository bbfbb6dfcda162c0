#[graceful::on_shutdown(phase = "flush")]
fn flush() -> Option<u8> {
    None
}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
