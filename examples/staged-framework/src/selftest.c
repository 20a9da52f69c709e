void framework_describe(void);

int main(void)
{
    framework_describe();
    return 0;
}
